package value

import (
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// span is a range of bytes.
type span struct{ from, to int }

// decoding is a text with one encoding taken off. source has, for each of its bytes, where that came from.
type decoding struct {
	text   []byte
	source []span
}

func (d *decoding) add(b byte, source span) {
	d.text, d.source = append(d.text, b), append(d.source, source)
}

var (
	// backslashEscape has those of JSON, where a pair of surrogates is one character, and those of Python and Go.
	backslashEscape = regexp.MustCompile(`\\(u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2}|["'/\\bfnrt])`)
	percentEscape   = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	formEscape      = regexp.MustCompile(`%[[:xdigit:]]{2}|\+`)
	entity          = regexp.MustCompile(`&#?[[:alnum:]]{1,8};`)
)

// unescaped returns text without each kind of escape that it has, one kind at a time.
func unescaped(text string) []decoding {
	var all []decoding
	try := func(sign string, escape *regexp.Regexp, decode func(string) string) {
		if !strings.Contains(text, sign) {
			return
		}
		escapes := escape.FindAllStringIndex(text, -1)
		if len(escapes) == 0 {
			return
		}
		var d decoding
		at := 0
		for _, e := range append(escapes, []int{len(text), len(text)}) {
			for ; at < e[0]; at++ {
				d.add(text[at], span{at, at + 1})
			}
			for _, b := range []byte(decode(text[e[0]:e[1]])) {
				d.add(b, span{e[0], e[1]})
			}
			at = e[1]
		}
		all = append(all, d)
	}
	unquery := func(escape string) string {
		plain, _ := url.QueryUnescape(escape) // the pattern lets only sound ones through
		return plain
	}
	try(`\`, backslashEscape, unbackslash)
	try("%", percentEscape, unquery)
	try("+", formEscape, unquery)
	try("&", entity, html.UnescapeString)
	return all
}

func unbackslash(escape string) string {
	var plain string
	if json.Unmarshal([]byte(`"`+escape+`"`), &plain) == nil {
		return plain
	}
	if plain, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return plain
	}
	return escape[1:]
}

// fromBase64 reads all of text's Base64 digits, of either alphabet, as one stream, from each of its first four. One
// of those readings is in step with any Base64 that the text holds, wherever that starts and however its lines break.
func fromBase64(text string) []decoding {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	all := make([]decoding, 4)
	count, last, lastAt := 0, 0, 0
	for at, c := range []byte(text) {
		digit := strings.IndexByte(digits, c)
		if other := strings.IndexByte("-_", c); other >= 0 {
			digit = 62 + other
		}
		if digit < 0 {
			continue
		}
		for start := range min(count, len(all)) {
			// The second, third and fourth digit of a group each complete a byte.
			if place := (count - start) % 4; place > 0 {
				all[start].add(byte((last<<6|digit)>>(6-2*place)), span{lastAt, at + 1})
			}
		}
		count, last, lastAt = count+1, digit, at
	}
	return all
}
