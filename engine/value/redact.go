package value

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"updraft/events"
)

// shortestSecret is the least length at which a secret is looked for inside other text. Shorter ones, such
// as "1", would match everywhere, so they count only where they are the whole value.
const shortestSecret = 4

// Redactor finds known secrets in what comes back from AWS, which carries no marks.
type Redactor struct{ secrets []string }

// NewRedactor knows each Secret in the values.
func NewRedactor(values ...any) Redactor {
	var secrets []string
	note := func(leaf any) bool {
		if text, ok := Text(leaf); ok && text != "" {
			quoted, _ := json.Marshal(text) // messages often quote a request
			secrets = append(secrets, text, string(quoted[1:len(quoted)-1]))
		}
		return false
	}
	Some(values, func(leaf any) bool {
		secret, is := leaf.(Secret)
		return is && Some(secret.Value, note)
	})
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return Redactor{slices.Compact(secrets)}
}

// Active reports whether it knows any secret.
func (r Redactor) Active() bool { return len(r.secrets) > 0 }

// Text replaces each secret in text with the marker.
func (r Redactor) Text(text string) string {
	for _, secret := range r.secrets {
		if text == secret {
			return events.SecretText
		}
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, events.SecretText)
		}
	}
	return text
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
