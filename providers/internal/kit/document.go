package kit

import (
	"encoding/json"
	"net/url"
	"strings"
)

// Document is JSON text, such as a policy, that a template gives as an object or as a string. "" is absent.
type Document string

// DocumentOf writes a template value as compact JSON with sorted keys.
func DocumentOf(value any) Document {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if encoder.Encode(value) != nil {
		return ""
	}
	return Document(strings.TrimSpace(text.String()))
}

// EscapedDocument reads a document that IAM returns, which is percent-encoded.
func EscapedDocument(text *string) Document {
	plain, err := url.PathUnescape(Or(text, ""))
	if err != nil || json.Valid([]byte(Or(text, ""))) {
		return Document(Or(text, ""))
	}
	return Document(plain)
}

// Text returns the JSON for the SDK, or nil if the document is absent.
func (d Document) Text() *string { return Optional(string(d)) }

// Value returns the document as a template value: nil if it is absent, and its text if that is not JSON.
func (d Document) Value() any {
	if d == "" {
		return nil
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(string(d)))
	decoder.UseNumber()
	if !json.Valid([]byte(d)) || decoder.Decode(&value) != nil {
		return string(d)
	}
	return value
}
