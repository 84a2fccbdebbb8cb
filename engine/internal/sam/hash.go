package sam

import (
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// digest is the SHA-1 of a string's bytes, or of any other value's canonical JSON. It names things, and protects nothing.
func digest(v any) string {
	text, is := v.(string)
	if !is {
		text = canonical(v, "")
	}
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

// hashed ends a logical id with the hash of a value.
func hashed(prefix string, v any) string { return prefix + digest(v)[:10] }

// canonical writes JSON byte for byte as SAM does, since logical ids hash it: keys sorted, ASCII only, and <, > and &
// as they are. encoding/json can do neither the second nor SAM's fractions.
func canonical(v any, indent string) string {
	w := jsonWriter{indent: indent}
	w.value(v, 0)
	return w.String()
}

type jsonWriter struct {
	strings.Builder
	indent string
}

func (w *jsonWriter) value(v any, depth int) {
	switch v := v.(type) {
	case object:
		names := keys(v)
		w.members('{', '}', len(names), depth, func(i int) {
			w.quote(names[i])
			w.WriteByte(':')
			if w.indent != "" {
				w.WriteByte(' ')
			}
			w.value(v[names[i]], depth+1)
		})
	case []any:
		w.members('[', ']', len(v), depth, func(i int) { w.value(v[i], depth+1) })
	case string:
		w.quote(v)
	case json.Number:
		w.WriteString(spellNumber(v))
	case bool:
		w.WriteString(strconv.FormatBool(v))
	default:
		w.WriteString("null")
	}
}

func (w *jsonWriter) members(opening, closing byte, count, depth int, member func(int)) {
	w.WriteByte(opening)
	for i := range count {
		if i > 0 {
			w.WriteByte(',')
		}
		w.newLine(depth + 1)
		member(i)
	}
	if count > 0 {
		w.newLine(depth)
	}
	w.WriteByte(closing)
}

func (w *jsonWriter) newLine(depth int) {
	if w.indent != "" {
		w.WriteString("\n" + strings.Repeat(w.indent, depth))
	}
}

func (w *jsonWriter) quote(text string) {
	w.WriteByte('"')
	for _, c := range text {
		if ' ' <= c && c <= '~' && c != '"' && c != '\\' {
			w.WriteByte(byte(c))
		} else if i := strings.IndexRune("\"\\\b\f\n\r\t", c); i >= 0 {
			w.WriteByte('\\')
			w.WriteByte(`"\bfnrt`[i])
		} else {
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(w, `\u%04x`, unit)
			}
		}
	}
	w.WriteByte('"')
}

// spellNumber keeps a whole number, and gives any other its shortest form that still looks like a fraction: 1.5, 2.0.
func spellNumber(n json.Number) string {
	f, err := n.Float64()
	if err != nil || !strings.ContainsAny(n.String(), ".eE") {
		return n.String()
	}
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
