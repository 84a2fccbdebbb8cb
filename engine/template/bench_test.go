package template_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"updraft/engine/template"
)

// generated is a template of roles and functions in pairs, each with a description of padding bytes.
func generated(resources, padding int) string {
	var out strings.Builder
	out.WriteString("Parameters: {Env: {Type: String, Default: prod}}\nResources:\n")
	for i := range resources / 2 {
		fmt.Fprintf(&out, `  Role%[1]d:
    Type: AWS::IAM::Role
    Properties:
      Description: d%[2]s
      AssumeRolePolicyDocument:
        Version: 2012-10-17
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole
  Function%[1]d:
    Type: AWS::Lambda::Function
    Properties:
      Description: d%[2]s
      Role: !GetAtt Role%[1]d.Arn
      Runtime: provided.al2023
      Handler: bootstrap
      MemorySize: 256
      Code: {S3Bucket: !Sub "code-${AWS::AccountId}", S3Key: f%[1]d.zip}
      Environment:
        Variables: {ENV: !Ref Env, ROLE: !Sub "role/${Role%[1]d}"}
`, i, strings.Repeat("x", padding))
	}
	return out.String()
}

// BenchmarkRefusal reads the slowest file known to pass a limit: YAML that is as dense as the parser is given.
func BenchmarkRefusal(b *testing.B) {
	file := []byte("a: &a\n" + strings.Repeat(" - a: !Ref b\n", 279_000) + "b: [*a, *a]\n")
	for b.Loop() {
		_, problems := template.Read(file)
		require.NotEmpty(b, problems)
	}
}

func BenchmarkTemplate(b *testing.B) {
	for _, resources := range []int{500, 2000} {
		asYAML := []byte(generated(resources, 0))
		document, _ := template.Read(asYAML)
		asJSON, err := document.MarshalJSON()
		require.NoError(b, err)
		in := input(document, func(in *template.Input) { in.Tags = map[string]string{"team": "shop"} })
		for _, step := range []struct {
			name string
			run  func() int
		}{
			{"ReadYAML", func() int { _, problems := template.Read(asYAML); return len(problems) }},
			{"ReadJSON", func() int { _, problems := template.Read(asJSON); return len(problems) }},
			{"Load", func() int { _, problems := template.Load(b.Context(), in); return len(problems) }},
		} {
			b.Run(fmt.Sprint(step.name, "/", resources), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					require.Zero(b, step.run())
				}
			})
		}
	}
}
