// Package humanize formats numbers, sizes, lists and "did you mean" errors for people to read.
package humanize

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Comma formats a number with a comma between thousands.
func Comma(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Bytes formats a size in binary units, with three significant digits unless fewer are exact: "56.6 KiB", "1.5 MiB".
func Bytes(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	value, units := float64(n)/1024, []string{"KiB", "MiB", "GiB", "TiB"}
	for value >= 1024 && len(units) > 1 {
		value, units = value/1024, units[1:]
	}
	decimals := 2
	switch {
	case value >= 100 || value == math.Trunc(value):
		decimals = 0
	case value >= 10 || value*2 == math.Trunc(value*2):
		decimals = 1
	}
	return fmt.Sprintf("%.*f %s", decimals, value, units[0])
}

// Percent formats used as a percentage of limit. It gives "100%" only if the two are equal.
func Percent(used, limit int64) string {
	share := float64(used) / float64(limit) * 100
	switch {
	case used > limit && share < 101:
		return fmt.Sprintf("%.1f%%", max(share, 100.1))
	case used < limit && share > 99:
		return fmt.Sprintf("%.1f%%", min(share, 99.9))
	default:
		return fmt.Sprintf("%.0f%%", share)
	}
}

// Plural formats a number with its noun, whose plural ends in "s".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Comma(int64(n)) + " " + noun + "s"
}

// List joins words as a sentence does, with the conjunction before the last.
func List[S ~string](words []S, conjunction string) string {
	var text strings.Builder
	for i, word := range words {
		switch {
		case i > 0 && i == len(words)-1:
			text.WriteString(" " + conjunction + " ")
		case i > 0:
			text.WriteString(", ")
		}
		text.WriteString(string(word))
	}
	return text.String()
}

// Paragraph joins the sentences that are not empty.
func Paragraph(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(sentences), func(sentence string) bool { return sentence == "" }), " ")
}
