package template_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/engine/template"
)

func TestWriteKeepsMeaningAndLines(t *testing.T) {
	for _, text := range []string{`# A comment.

Version: 2012-10-17
Scalars: [1.10, 0x1F, yes, "yes", 0644, "0644", ~, "", -1e3, "a: b, #c", "\e\u2028\x7f\u0085\ufeff é 😀 \\"]
"<<": 1
Deep:
  List:
    - A: !GetAtt B.Arn

      C: !Sub |
        two
        ${lines}
    - []
  Empty: {}
Last: end
`, "Size: {True: a, no: b, 'on': c}", "? " + strings.Repeat("k", 2000) + "\n: yes", "{\n\t\"A\": [1.50,\n true, null,\n\n \"007\"]\n}"} {
		root := read(t, text)
		assert.Equal(t, root, read(t, string(template.Write(root))))
	}
	aliased := read(t, "A: &a\n  X: 1\nB: *a\nC: 2\n")
	again := read(t, string(template.Write(aliased)))
	assert.Equal(t, aliased.Value(), again.Value())
	assert.Equal(t, 4, again.Get("C").Line)
}

func TestWriteKeepsJSONClearOfTheLimitOnYAML(t *testing.T) {
	root := read(t, `{"A": [`+strings.Repeat("1,", 300_000)+"1]}")
	assert.Len(t, read(t, string(template.Write(root))).Get("A").Items, 300_001)
}
