package value

import (
	"slices"
	"strings"

	"updraft/events"
)

const (
	// shortestSecret is the least length at which a secret is looked for inside other text. Shorter ones, such
	// as "1", would match everywhere, so they count only where they are the whole value.
	shortestSecret = 4
	// deepestEncoding is how many encodings, one inside another, a secret is looked for under.
	deepestEncoding = 3
)

// Redactor finds known secrets in what comes back from AWS, which carries no marks. It finds them as they are, and
// in the spellings of JSON, URLs, XML and Base64.
type Redactor struct{ secrets []string }

// NewRedactor knows each Secret in the values.
func NewRedactor(values ...any) Redactor {
	var secrets []string
	note := func(leaf any) bool {
		if text, ok := Text(leaf); ok && text != "" {
			secrets = append(secrets, text)
		}
		return false
	}
	Some(values, func(leaf any) bool {
		secret, is := leaf.(Secret)
		return is && Some(secret.Value, note)
	})
	slices.Sort(secrets)
	return Redactor{slices.Compact(secrets)}
}

// Active reports whether it knows any secret.
func (r Redactor) Active() bool { return len(r.secrets) > 0 }

// Text replaces each secret in text with the marker.
func (r Redactor) Text(text string) string {
	if !r.Active() {
		return text
	}
	found := r.find(text, deepestEncoding, true)
	slices.SortFunc(found, func(a, b span) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, s := range found {
		if s.from >= done {
			out.WriteString(text[done:s.from] + events.SecretText)
		}
		done = max(done, s.to)
	}
	return out.String() + text[done:]
}

// find returns where text holds a secret. Encoders differ in which characters they escape, so it decodes the text
// and does not guess at the secret's spelling.
func (r Redactor) find(text string, depth int, tryBase64 bool) []span {
	var found []span
	for _, secret := range r.secrets {
		if len(secret) < shortestSecret && text != secret {
			continue
		}
		for from := 0; ; {
			at := strings.Index(text[from:], secret)
			if at < 0 {
				break
			}
			from += at + len(secret)
			found = append(found, span{from - len(secret), from})
		}
	}
	if depth == 0 {
		return found
	}
	under := func(d decoding, tryBase64 bool) {
		for _, s := range r.find(string(d.text), depth-1, tryBase64) {
			found = append(found, span{d.source[s.from].from, d.source[s.to-1].to})
		}
	}
	for _, d := range unescaped(text) {
		under(d, tryBase64)
	}
	if tryBase64 {
		for _, d := range fromBase64(text) {
			under(d, false)
		}
	}
	return found
}

// Mark returns v with each leaf that holds a secret wrapped as a Secret.
func (r Redactor) Mark(v any) any {
	return Transform(v, func(leaf any) any {
		if text, ok := Text(leaf); ok && r.Text(text) != text {
			return Secret{leaf}
		}
		return leaf
	})
}
