package pack

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"updraft/engine/template"
)

// word draws a scalar that YAML reads in a way of its own, bare or in quotes.
func word(t *rapid.T) string {
	text := rapid.SampledFrom([]string{
		"true", "True", "yes", "off", "false", "y", "1", "1.10", "+1", ".5", "0x1F", "1_000", "1e3", "0644", "007", "2012-10-17", "12:30", "a-b", "é",
	}).Draw(t, "word")
	return fmt.Sprintf(rapid.SampledFrom([]string{"%s", "%s", "'%s'"}).Draw(t, "style"), text)
}

func anyValue(t *rapid.T, depth int) string {
	switch rapid.IntRange(0, min(7, 4+depth*3)).Draw(t, "kind") {
	case 0:
		return fmt.Sprintf("%q", rapid.String().Draw(t, "text"))
	case 1:
		return fmt.Sprintf("!FindInMap [M, %s, %s, {DefaultValue: none}]", word(t), word(t))
	case 2:
		return rapid.SampledFrom([]string{"*code", "!Ref P", "!If [C, a, b]", "{Name: AWS::Include, Parameters: {Location: ./src}}"}).Draw(t, "use")
	case 5:
		return fmt.Sprintf("[%s,\n  %s]", anyValue(t, depth-1), anyValue(t, depth-1))
	case 6:
		return fmt.Sprintf("{%s: %s}", word(t), anyValue(t, depth-1))
	case 7:
		return fmt.Sprintf("{<<: *code, Other: %s}", anyValue(t, depth-1))
	}
	return word(t)
}

// Only the property that names a local path may differ: every other value, and every problem with its line, stays.
func TestPackagingNeverChangesMeaning(t *testing.T) {
	dir := folder(t, map[string]string{"src/a": "a"})
	rapid.Check(t, func(rt *rapid.T) {
		var rows []string
		for _, top := range rapid.SliceOfNDistinct(rapid.Custom(word), 1, 6, func(w string) string { return strings.Trim(w, "'") }).Draw(rt, "keys") {
			rows = append(rows, fmt.Sprintf("%s: {%s: %s}", top, word(rt), word(rt)))
		}
		text := fmt.Sprintf(`Transform: AWS::LanguageExtensions
Parameters: {P: {Type: String, Default: %s}}
Mappings: {M: {%s}}
Conditions: {C: !Equals [!Ref P, %s]}
Resources:
 Schema: {Type: AWS::AppSync::GraphQLSchema, Properties: &code {ApiId: a, DefinitionS3Location: ./src/a}}
 Probe: {Type: A::B::C, Properties: {Found: !FindInMap [M, "true", "false", {DefaultValue: none}], V: %s}}
`, word(rt), strings.Join(rows, ",\n  "), word(rt), anyValue(rt, 3))
		want, wantProblems := template.Load(t.Context(), template.Input{Document: read(t, []byte(text))})

		root := read(t, []byte(text))
		result := Template(root, filepath.Join(dir, "main.yaml"), Bucket{Name: "b"}, nil)
		require.Empty(rt, result.Problems)
		got, problems := template.Load(t.Context(), template.Input{Document: read(t, template.Write(root))})
		require.Equal(rt, wantProblems, problems, text)
		if want != nil {
			want.Resources[0].Properties["DefinitionS3Location"] = "s3://b/" + result.Artifacts[0].Key
			require.Equal(rt, want, got, text)
		}
	})
}
