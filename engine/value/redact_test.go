package value_test

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"updraft/engine/value"
)

func TestASecretIsFoundAsOtherLanguagesSpellIt(t *testing.T) {
	redactor := value.NewRedactor(secret(`pé"s/ w'<😀%41`))
	for reason, spelling := range map[string]string{
		"Python's json.dumps":      `p\u00e9\"s/ w'<\ud83d\ude00%41`,
		"the same twice":           `p\\u00e9\\\"s/ w'<\\ud83d\\ude00%41`,
		"JavaScript's stringify":   `pé\"s/ w'<😀%41`,
		"PHP's json_encode":        `p\u00e9\"s\/ w'<\ud83d\ude00%41`,
		".NET's serializer":        `p\u00E9\u0022s/ w\u0027\u003C\uD83D\uDE00%41`,
		"Python's repr":            `pé"s/ w\'<😀%41`,
		"Python's repr of bytes":   `p\xc3\xa9"s/ w\'<\xf0\x9f\x98\x80%41`,
		"Python's quote":           `p%C3%A9%22s/%20w%27%3C%F0%9F%98%80%2541`,
		"a form, in lower case":    `p%c3%a9%22s%2f+w'%3c%f0%9f%98%80%2541`,
		"XML with named entities":  `pé&quot;s/ w&apos;&lt;😀%41`,
		"XML with numbered entity": `p&#233;&#34;s/ w'&#x3C;😀%41`,
	} {
		assert.Equal(t, "got ("+hidden+") here", redactor.Text("got ("+spelling+") here"), reason)
	}
}

func TestASecretIsFoundUnderAnyThreeEncodings(t *testing.T) {
	escapes := []func(string) string{
		url.QueryEscape, url.PathEscape, html.EscapeString, strconv.QuoteToASCII,
		func(s string) string { text, _ := json.Marshal(s); return string(text) },
	}
	encodings := []func(string) string{
		func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
		func(s string) string {
			text := base64.StdEncoding.EncodeToString([]byte(s))
			return text[:4] + "\n" + text[4:]
		},
	}
	rapid.Check(t, func(t *rapid.T) {
		planted := rapid.StringMatching(`[a-z0-9 "'\\/+%&<>?~é😀\n]{4,20}`).Draw(t, "secret")
		layers := rapid.SliceOfN(rapid.SampledFrom(escapes), 0, 2).Draw(t, "escapes")
		at := rapid.IntRange(0, len(layers)).Draw(t, "place")
		layers = append(layers[:at:at], append([]func(string) string{rapid.SampledFrom(encodings).Draw(t, "base64")}, layers[at:]...)...)
		text := strings.Repeat("K", rapid.IntRange(0, 3).Draw(t, "offset")) + planted + "."
		for _, encode := range layers {
			text = encode(text)
		}
		redactor := value.NewRedactor(secret(planted))
		masked := redactor.Text("ERROR: " + text)
		assert.Contains(t, masked, hidden)
		assert.Equal(t, masked, redactor.Text(masked), "nothing of it is left to find")
	})
}

func TestTextWithoutASecretIsLeftAsItIs(t *testing.T) {
	const text = `arn:aws:s3:::a+b/c%20d?x=\u00e9&amp;y=aGVsbG8gd29ybGQ= \ % &`
	assert.Equal(t, text, value.NewRedactor(secret("hunter2"), secret("a")).Text(text))
}
