package template_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"updraft/engine/template"
)

// FuzzTemplate checks that nothing panics, that a refusal has a cause, and that what loads is a sound graph. The
// input is also the file that it includes or nests.
func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"", "\xff\xfe{\x00}\x00", "a: &a [*a]", "{<<: [a]}", generated(2, 0),
		`{"Resources": {"A": {"Type": "A::B::C", "Properties": {"V": [1.5e3, null, "\u00e9", {"Ref": "A"}]}}}}`,
		probe(`!Select [0, !Cidr [!GetAtt Vpc.CidrBlock, 2, 8]]`),
		probe(`{"Fn::ToJsonString": {a: !Sub ["${X}{{resolve:ssm:a:1}}", {X: !FindInMap [Sizes, prod, Disk]}]}}`),
		probe(`{"Fn::ForEach::L": [N, !Ref Names, {"K&{N}": !If [Prod, !Ref N, !GetAZs ""]}]}`),
		probe(`!Transform {Name: AWS::Include, Parameters: {Location: "https://b/self"}}`),
		"Resources: {S: " + stack("self", "Tags: [{Key: a, Value: b}]") + ", C: " + stack("child", "Parameters: {Env: !Ref S}") + "}",
		withParameter("Type: List<AWS::EC2::VPC::Id>, Default: vpc-1, AllowedPattern: '(?=v).*'") +
			"\nRules: {R: {Assertions: [{Assert: !EachMemberIn [!ValueOf [P, a], ['']]}]}}\nOutputs: {O: {Value: a, Export: {Name: b}}}",
	} {
		f.Add([]byte(seed))
	}
	child := probe("!FindInMap [Sizes, !Ref Env, Disk]")
	f.Fuzz(func(t *testing.T, data []byte) {
		document, problems := template.Read(data)
		require.NotEqual(t, document == nil, len(problems) == 0)
		loaded, problems := template.Load(t.Context(), input(document, files(map[string]string{"https://b/self": string(data), "https://b/child": child})))
		require.NotEqual(t, loaded == nil, len(problems) == 0)
		if loaded == nil {
			return
		}
		earlier := map[string]bool{}
		for _, r := range loaded.Resources {
			require.Subset(t, r.Needs, r.Reads)
			for _, address := range r.Needs {
				require.True(t, earlier[address], address)
			}
			earlier[r.Address] = true
			// A made-up attribute can be wrong for its function, so an error is a fair outcome.
			_, _ = template.Evaluate(r.Properties, world{})
			toJSON(t, r)
		}
	})
}

// FuzzWrite checks that what is read is written so that it reads the same.
func FuzzWrite(f *testing.F) {
	for _, seed := range []string{
		"%YAML 1.2\n---\na: &a {True: [0644, -, .5]}\nb: {<<: *a, ~: !GetAtt A.B}# c", `{"a": [1E3, "\u0000\ud800", null], "": {}}`, "- |+\n a\n\n- !!int '1'",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		document, problems := template.Read(data)
		if len(problems) > 0 {
			return
		}
		written := template.Write(document)
		again, problems := template.Read(written)
		if len(problems) > 0 && problems[0].Code == "LIMIT_EXCEEDED" {
			return // aliases and short tags are written out in full
		}
		require.Empty(t, problems, string(written))
		require.Equal(t, document.Value(), again.Value())
		require.Equal(t, string(written), string(template.Write(again)))
	})
}
