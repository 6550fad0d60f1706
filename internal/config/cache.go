package config

import (
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// CacheSize is a number of bytes, written as a limit is.
type CacheSize int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *CacheSize) UnmarshalText(text []byte) error {
	if (*size)(s).UnmarshalText(text) != nil {
		return fmt.Errorf("%q is not a size above 0, such as 500Mi or 2GiB", text)
	}
	return nil
}

// CacheAge is a number of hours, days or weeks. Minutes are not offered, since 6m could be meant as six months.
type CacheAge time.Duration

// Four digits of weeks still fit in a time.Duration.
var agePattern = regexp.MustCompile(`^([1-9][0-9]{0,3})([hdw])$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *CacheAge) UnmarshalText(text []byte) error {
	parts := agePattern.FindStringSubmatch(string(text))
	if parts == nil {
		return fmt.Errorf("%q is not 1 to 9999 hours, days or weeks, such as 12h, 30d or 8w", text)
	}
	count, err := strconv.Atoi(parts[1])
	unit := map[string]time.Duration{"h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}[parts[2]]
	*a = CacheAge(time.Duration(count) * unit)
	return err
}
