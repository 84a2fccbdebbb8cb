// Package cors reads back the CORS settings of HTTP APIs and function URLs.
package cors

import (
	"slices"
	"strings"
)

// Respell gives the names of headers or methods the letter case of the template, which AWS does not keep.
func Respell(live, declared []string) {
	for index, name := range live {
		if at := slices.IndexFunc(declared, func(each string) bool { return strings.EqualFold(each, name) }); at >= 0 {
			live[index] = declared[at]
		}
	}
}
