package template_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"updraft/engine/template"
)

func read(t *testing.T, text string) *template.Node {
	t.Helper()
	document, problems := template.Read([]byte(text))
	require.Empty(t, problems)
	return document
}

func TestReadGivesOneResultHoweverTheFileIsSaved(t *testing.T) {
	encoded := func(e encoding.Encoding) func(string) string {
		return func(text string) string {
			out, err := e.NewEncoder().String(text)
			require.NoError(t, err)
			return out
		}
	}
	savers := map[string]func(string) string{
		"as it is":           func(text string) string { return text },
		"BOM":                func(text string) string { return "\ufeff" + text },
		"CRLF":               strings.NewReplacer("\n", "\r\n").Replace,
		"CR":                 strings.NewReplacer("\n", "\r").Replace,
		"UTF-16 LE":          encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 BE":          encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-16 LE, no mark": encoded(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"UTF-16 BE, no mark": encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"UTF-32 LE":          encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)),
		"UTF-32 BE":          encoded(utf32.UTF32(utf32.BigEndian, utf32.UseBOM)),
	}
	for _, text := range []string{
		"{\n\t\"a\": \"caf\\u00e9 😀\\n\",\n\n\t\"b\": [1, true, null]\n}\n",
		"---\na: |\n  café 😀\nb: [1, yes, ~]\n...\n---\n",
	} {
		for name, save := range savers {
			document := read(t, save(text))
			assert.JSONEq(t, `{"a": "café 😀\n", "b": [1, true, null]}`, toJSON(t, document.Value()), name)
			assert.Equal(t, 4, document.Entries[1].Line, name)
			assert.Equal(t, 4, document.Get("b").Items[1].Line, name)
		}
	}
}

func TestReadYAMLValues(t *testing.T) {
	for written, want := range map[string]string{
		"2012-10-17":                   `"2012-10-17"`,
		"[yes, No, ON, off, y, 'yes']": `[true,false,true,false,"y","yes"]`,
		"[1.10, +1, .5, 0x1F, 1_000]":  `[1.10,1,0.5,31,1000]`,
		"[007, 1.2.3, 12:30, '1', -a]": `["007","1.2.3","12:30","1","-a"]`,
		"12345678901234567890123":      `12345678901234567890123`,
		"!Split [-, !Ref AWS::Region]": `{"Fn::Split":["-",{"Ref":"AWS::Region"}]}`,
		"[a?b, -]":                     `["a?b","-"]`,
		`"x"# note`:                    `"x"`,
		"[a]# note":                    `["a"]`,
		"!!str 5":                      `"5"`,
		"!Ref A":                       `{"Ref":"A"}`,
		"!Condition C":                 `{"Condition":"C"}`,
		"!GetAtt A.B.C":                `{"Fn::GetAtt":["A","B.C"]}`,
		"!GetAZs":                      `{"Fn::GetAZs":""}`,
		"!If [C, !Sub x, 1]":           `{"Fn::If":["C",{"Fn::Sub":"x"},1]}`,
		"[&a {z: 1, b: 2}, *a]":        `[{"z":1,"b":2},{"z":1,"b":2}]`,
		"{<<: [{a: 1, b: 1}, {b: 2, c: 2}], a: 3}": `{"a":3,"b":1,"c":2}`,
	} {
		assert.Equal(t, want, toJSON(t, read(t, "v: "+written).Get("v")), written)
	}
}

func TestReadTakesAnyVersionDirectiveOfYAML1(t *testing.T) {
	for _, directive := range []string{"%YAML 1.1", "%YAML 1.2", "%YAML  1.2 # note"} {
		document := read(t, "# A comment.\n\n"+directive+"\n---\na: yes\n")
		assert.Equal(t, map[string]any{"a": true}, document.Value(), directive)
		assert.Equal(t, 5, document.Get("a").Line, directive)
	}
}

func TestReadKeepsTheTextOfAScalar(t *testing.T) {
	for _, written := range []string{"1.10", "007", "yes", "0x1F", "012345678901"} {
		assert.Equal(t, written, read(t, "v: "+written).Get("v").Text)
	}
	assert.Equal(t, "1.10", read(t, `{"v": 1.10}`).Get("v").Text)
	assert.Nil(t, read(t, "").Get("a").Get("b").Value())
}

func TestReadRefuses(t *testing.T) {
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	deep := strings.Repeat("[", 150) + "%s" + strings.Repeat("]", 150)
	for name, c := range map[string]struct {
		text, code, says string
		line             int
	}{
		"duplicate in YAML":   {"a: 1\nb: 2\na: 3", "DUPLICATE_KEY", "also on line 1", 3},
		"duplicate in JSON":   {"{\"a\": 1,\n\"a\": 2}", "DUPLICATE_KEY", `"a"`, 2},
		"trailing comma":      {"{\"a\": 1,\n}", "SYNTAX_ERROR", "trailing comma", 1},
		"comment in JSON":     {"{\n// note\n\"a\": 1}", "SYNTAX_ERROR", "no comments", 2},
		"JSON cut short":      {`{"a": [1`, "SYNTAX_ERROR", "ends too soon", 1},
		"tab in YAML":         {"a:\n\tb: 1", "SYNTAX_ERROR", "tab", 2},
		"code fence":          {"```yaml\na: 1\n```", "SYNTAX_ERROR", "Markdown", 1},
		"no-break space":      {"a:\u00a01\nb: 2", "SYNTAX_ERROR", "no-break space", 1},
		"dense YAML":          {"a: [" + strings.Repeat("1,", 500_000) + "]", "LIMIT_EXCEEDED", "commas", 0},
		"unknown escape":      {`a: "\d"`, "SYNTAX_ERROR", "single quotes", 1},
		"two tags":            {"a: !Base64 !Sub x", "SYNTAX_ERROR", "one short tag", 1},
		"two documents":       {"a: 1\n---\nb: 2", "SYNTAX_ERROR", "second YAML document", 3},
		"bare reference":      {"a: {{resolve:ssm:x}}", "SYNTAX_ERROR", "quote", 1},
		"alias in its anchor": {"a: &a [*a]", "SYNTAX_ERROR", "its own anchor", 1},
		"misspelt tag":        {"a: !GetAttr A.B", "UNKNOWN_FUNCTION", "did you mean GetAtt?", 1},
		"password as a tag":   {"a: !" + canary, "UNKNOWN_FUNCTION", "quote", 1},
		"password as alias":   {"a: *" + canary, "SYNTAX_ERROR", "quote", 1},
		"Windows-1252":        {"a: 1\nb: caf\xe9", "BAD_ENCODING", "UTF-8", 2},
		"binary":              {"PK\x03\x04\x14\x00", "BAD_ENCODING", "binary", 0},
		"too large":           {strings.Repeat(" ", template.MaxBytes+1), "LIMIT_EXCEEDED", "8 MB", 0},
		"deep JSON":           {strings.Repeat("[", 300) + strings.Repeat("]", 300), "LIMIT_EXCEEDED", "nested", 1},
		"very deep JSON":      {strings.Repeat(`{"a":`, 100_000), "LIMIT_EXCEEDED", "nested", 1},
		"very deep YAML":      {"a: " + strings.Repeat("[", 100_000), "LIMIT_EXCEEDED", "nested", 1},
		"deep by alias":       {"a: &a " + fmt.Sprintf(deep, "x") + "\nb: " + fmt.Sprintf(deep, "*a"), "LIMIT_EXCEEDED", "nested", 2},
		"wide by alias":       {aliases, "LIMIT_EXCEEDED", "aliases", 6},
	} {
		t.Run(name, func(t *testing.T) {
			document, problems := template.Read([]byte(c.text))
			assert.Nil(t, document)
			require.Len(t, problems, 1)
			assert.Equal(t, c.code, problems[0].Code)
			assert.Contains(t, problems[0].Message, c.says)
			assert.NotContains(t, problems[0].Message, canary)
			assert.Equal(t, c.line, problems[0].Line)
		})
	}
}
