// Package printable keeps text from a repository from acting on the terminal or the log that shows it.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Line writes control characters, newlines among them, as escapes.
func Line(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
