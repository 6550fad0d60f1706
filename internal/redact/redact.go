// Package redact keeps credentials out of messages.
package redact

import "regexp"

var userInfo = regexp.MustCompile(`([a-zA-Z][a-zA-Z0-9+.-]*://)[^/@\s]+@`)

// URL removes the user and password from every URL in text.
func URL(text string) string {
	return userInfo.ReplaceAllString(text, "$1")
}
