package pack

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/template"
)

func short(t *testing.T, n *template.Node) string {
	t.Helper()
	text, err := json.Marshal(n)
	require.NoError(t, err)
	return regexp.MustCompile(`artifacts/[0-9a-f]{64}`).ReplaceAllString(string(text), "#")
}

func TestEachPlaceOfSAMIsFilled(t *testing.T) {
	dir := folder(t, map[string]string{"src/a.py": "a", "one.py": "b", "api.yaml": "c", "s.graphql": "d", "r.js": "e", "sub/code/c.py": "f",
		"sub/child.yaml": "Globals: {Function: {CodeUri: code}}\nResources: {F: {Type: AWS::Serverless::Function}}"})
	root, result := packed(t, dir, `Globals: {Function: {CodeUri: src}, Api: {DefinitionUri: api.yaml}}
Resources:
  Shared: {Type: AWS::Serverless::Function, Properties: {Handler: a.b}}
  Own: {Type: AWS::Serverless::Function, Properties: {CodeUri: one.py}}
  Inline: {Type: AWS::Serverless::Function, Properties: {InlineCode: x}}
  Remote: {Type: AWS::Serverless::Function, Properties: {CodeUri: "s3://other/k"}}
  Layer: {Type: AWS::Serverless::LayerVersion, Properties: {ContentUri: src/}}
  Http: {Type: AWS::Serverless::HttpApi, Properties: {DefinitionUri: api.yaml}}
  Machine: {Type: AWS::Serverless::StateMachine, Properties: {DefinitionUri: api.yaml}}
  Graph: {Type: AWS::Serverless::GraphQLApi, Properties: {SchemaUri: s.graphql, Functions: {f: {CodeUri: r.js}}, Resolvers: {Query: {q: {CodeUri: r.js}}}}}
  Child: {Type: AWS::Serverless::Application, Properties: {Location: sub/child.yaml}}
`)
	require.Empty(t, result.Problems)
	assert.Empty(t, result.Warnings)
	for id, want := range map[string]string{
		"Shared": `{"Handler":"a.b","CodeUri":"s3://b/#.zip"}`, "Own": `{"CodeUri":"s3://b/#.zip"}`, "Inline": `{"InlineCode":"x"}`,
		"Remote": `{"CodeUri":"s3://other/k"}`, "Layer": `{"ContentUri":"s3://b/#.zip"}`, "Child": `{"Location":"https://b.example/#.template"}`,
		"Http": `{"DefinitionUri":"s3://b/#.yaml"}`, "Machine": `{"DefinitionUri":"s3://b/#.yaml"}`,
		"Graph": `{"SchemaUri":"s3://b/#.graphql","Functions":{"f":{"CodeUri":"s3://b/#.js"}},"Resolvers":{"Query":{"q":{"CodeUri":"s3://b/#.js"}}}}`,
	} {
		assert.Equal(t, want, short(t, root.Get("Resources").Get(id).Get("Properties")), id)
	}
	assert.Equal(t, `{"DefinitionUri":"s3://b/#.yaml"}`, short(t, root.Get("Globals").Get("Api")))
	require.Len(t, result.Artifacts, 7)
	assert.Equal(t, []string{"-rw-r--r-- a.py"}, listing(t, result.Artifacts[1]))
	assert.Equal(t, []string{"-rw-r--r-- one.py"}, listing(t, result.Artifacts[2]))
	assert.Equal(t, []string{"-rw-r--r-- c.py"}, listing(t, result.Artifacts[5]), "an application has Globals of its own")
	assert.Contains(t, string(content(t, result.Artifacts[6])), result.Artifacts[5].Key)
}

func TestAFunctionThatNamesNoCodeHasTheTemplatesFolder(t *testing.T) {
	const text = `Globals: {Function: {CodeUri: absent}}
Resources:
  F: {Type: AWS::Serverless::Function, IgnoreGlobals: [CodeUri], Properties: {Handler: a.b}}
  Image: {Type: AWS::Serverless::Function, Properties: {PackageType: Image}}`
	dir := folder(t, map[string]string{"a.py": "a"})
	_, result := packed(t, dir, text)
	require.Empty(t, result.Problems)
	require.Len(t, result.Artifacts, 1)
	assert.Equal(t, []string{"-rw-r--r-- a.py"}, listing(t, result.Artifacts[0]))
	assert.Regexp(t, "^F has no CodeUri[^\n]*$", strings.Join(result.Warnings, "\n"))

	assert.False(t, Preview(read(t, []byte(text)), filepath.Join(dir, "main.yaml"), Bucket{Name: "b"}))
}

func TestOnlyLocalImagesAreGivenAnAddress(t *testing.T) {
	dir := folder(t, map[string]string{"out.d/image.tar": "a", "child.yaml": "Resources: {F: {Type: AWS::Lambda::Function, Properties: {Code: {ImageUri: me/f}}}}"})
	root := read(t, []byte(`Resources:
  Built: {Type: AWS::Serverless::Function, Properties: {ImageUri: "built:v1.2"}}
  Saved: {Type: AWS::Serverless::Function, Properties: {ImageUri: out.d/image.tar}}
  Pushed: {Type: AWS::Serverless::Function, Properties: {ImageUri: "1.dkr.ecr.eu-west-1.amazonaws.com/a:b"}}
  Given: {Type: AWS::Serverless::Function, Properties: {ImageUri: !Ref Uri}}
  Child: {Type: AWS::Serverless::Application, Properties: {Location: child.yaml}}`))
	asked := map[string]string{}
	result := Template(root, filepath.Join(dir, "main.yaml"), Bucket{}, func(function, image string) (string, error) {
		asked[function] = image
		return "pushed", nil
	})
	require.Empty(t, result.Problems)
	assert.Equal(t, map[string]string{"Built": "built:v1.2", "Saved": filepath.Join(dir, "out.d", "image.tar"), "Child/F": "me/f"}, asked)
	assert.Equal(t, 2, strings.Count(short(t, root), `"ImageUri":"pushed"`))
}

func TestSourceThatLooksUnbuiltIsWarnedAbout(t *testing.T) {
	const needsLeftPad = `{"dependencies": {"left-pad": "1"}}`
	for _, c := range []struct {
		runtime, metadata, want string
		files                   map[string]string
	}{
		{"nodejs22.x", "", "package.json and no node_modules", map[string]string{"src/package.json": needsLeftPad}},
		{"nodejs22.x", "", "", map[string]string{"src/package.json": needsLeftPad, "src/node_modules/left-pad/index.js": ""}},
		{"nodejs22.x", "", "", map[string]string{"src/package.json": `{"dependencies": {"@aws-sdk/client-s3": "3"}}`}},
		{"nodejs22.x", "", "app.ts and no JavaScript", map[string]string{"src/app.ts": ""}},
		{"nodejs22.x", "BuildMethod: esbuild", "the BuildMethod esbuild", map[string]string{"src/app.js": ""}},
		{"nodejs22.x", "BuildMethod: esbuild, SamResourceId: F", "", map[string]string{"src/app.js": ""}},
		{"python3.13", "", "requirements.txt and no installed", map[string]string{"src/requirements.txt": "boto3\r\nrequests==2\r\n"}},
		{"python3.13", "", "", map[string]string{"src/requirements.txt": "# none\nboto3>=1\n", "src/package.json": needsLeftPad}},
		{"python3.13", "SkipBuild: true", "", map[string]string{"src/requirements.txt": "requests"}},
		{"java21", "", "pom.xml and no classes", map[string]string{"src/pom.xml": ""}},
		{"provided.al2023", "", "go.mod and no bootstrap", map[string]string{"src/go.mod": ""}},
		{"provided.al2023", "", "", map[string]string{"src/go.mod": "", "src/bootstrap": ""}},
	} {
		_, result := packed(t, folder(t, c.files), "Globals: {Function: {CodeUri: src, Runtime: "+c.runtime+"}}\n"+
			"Resources: {F: {Type: AWS::Serverless::Function, Metadata: {"+c.metadata+"}, Properties: {Handler: a.b}}}")
		require.Empty(t, result.Problems)
		if c.want == "" {
			assert.Empty(t, result.Warnings, c)
		} else {
			assert.Regexp(t, "^F looks unbuilt: .*"+c.want+".*`sam build`", strings.Join(result.Warnings, "\n"))
		}
	}
}
