package pack

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/cmd/updraft/client"
	"updraft/engine/template"
)

const function = "Resources:\n  Api:\n    Type: AWS::Lambda::Function\n    Properties:\n      Code: ./src\n"

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func read(t *testing.T, text []byte) *template.Node {
	t.Helper()
	root, problems := template.Read(text)
	require.Empty(t, problems, string(text))
	return root
}

func packed(t *testing.T, dir, text string) (*template.Node, Result) {
	t.Helper()
	root := read(t, []byte(text))
	return root, Template(root, filepath.Join(dir, "main.yaml"), Bucket{Name: "b", URL: "https://b.example"}, nil)
}

func content(t *testing.T, artifact client.Artifact) []byte {
	t.Helper()
	body, err := artifact.Open()
	require.NoError(t, err)
	defer body.Close()
	data, err := io.ReadAll(body)
	require.NoError(t, err)
	return data
}

func listing(t *testing.T, artifact client.Artifact) (names []string) {
	t.Helper()
	data := content(t, artifact)
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	require.NoError(t, err)
	for _, file := range archive.File {
		names = append(names, file.Mode().String()+" "+file.Name)
	}
	return names
}

func TestEachKindOfPlaceIsFilled(t *testing.T) {
	dir := folder(t, map[string]string{"src/lib/a.js": "a", "one.py": "b", "api.json": "{}", "part.yaml": "A: 1", "sub/child.yaml": function, "sub/src/c.js": "c"})
	root, result := packed(t, dir, `Resources:
  Folder: {Type: AWS::Lambda::Function, Properties: {Code: &src ./src, Description: *src}}
  Fn::ForEach::Layers: [N, [A], {"Layer${N}": {Type: AWS::Lambda::LayerVersion, Properties: {Content: one.py}}}]
  Api: {Type: AWS::ApiGateway::RestApi, Properties: {BodyS3Location: api.json}}
  Job: {Type: AWS::Glue::Job, Properties: {Command: {ScriptLocation: one.py}}}
  Remote: {Type: AWS::Lambda::Function, Properties: {Code: "s3://other/k.zip?versionId=v"}}
  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: sub/child.yaml}}
  Fn::Transform: {Name: AWS::Include, Parameters: {Location: part.yaml}}
`)
	require.Empty(t, result.Problems)
	text, err := json.Marshal(root.Get("Resources"))
	require.NoError(t, err)
	short := regexp.MustCompile(`artifacts/[0-9a-f]{64}`).ReplaceAllString(string(text), "#")
	for _, want := range []string{
		`"Code":{"S3Bucket":"b","S3Key":"#.zip"},"Description":"./src"`, `"Content":{"S3Bucket":"b","S3Key":"#.zip"}`,
		`"BodyS3Location":{"Bucket":"b","Key":"#.json"}`, `"ScriptLocation":"s3://b/#.py"`, `"Location":"s3://b/#.yaml"`,
		`"Code":{"S3Bucket":"other","S3Key":"k.zip","S3ObjectVersion":"v"}`, `"TemplateURL":"https://b.example/#.template"`,
	} {
		assert.Contains(t, short, want)
	}
	require.Len(t, result.Artifacts, 7)
	assert.Equal(t, []string{"-rw-r--r-- lib/a.js"}, listing(t, result.Artifacts[1]))
	assert.Equal(t, []string{"-rw-r--r-- one.py"}, listing(t, result.Artifacts[2]))
	assert.Equal(t, []string{"-rw-r--r-- c.js"}, listing(t, result.Artifacts[5]), "a nested template's paths start at its own folder")
	assert.Contains(t, string(content(t, result.Artifacts[6])), result.Artifacts[5].Key)
}

func TestWhatIsNotLocalIsLeftAlone(t *testing.T) {
	_, result := packed(t, t.TempDir(), `Resources:
  A: {Type: AWS::Lambda::Function, Properties: {Code: {ZipFile: x}}}
  B: {Type: AWS::Lambda::Function}
  C: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: "https://b.s3.amazonaws.com/k"}}
  D: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: !Ref Url}}
  E:
`)
	assert.Equal(t, Result{}, result)
}

func TestOnlyNamesContentAndTheExecutableBitDecideAZip(t *testing.T) {
	artifact := func(dir string) client.Artifact {
		_, result := packed(t, dir, function)
		require.Len(t, result.Artifacts, 1)
		return result.Artifacts[0]
	}
	files := map[string]string{"src/bootstrap": "a", "src/z": "b"}
	first, dir := artifact(folder(t, files)), folder(t, files)
	bootstrap := filepath.Join(dir, "src/bootstrap")
	require.NoError(t, os.Chtimes(bootstrap, time.Unix(1, 0), time.Unix(1, 0)))
	require.NoError(t, os.Chmod(bootstrap, 0o666))
	assert.Equal(t, first.Key, artifact(dir).Key)
	assert.Equal(t, content(t, first), content(t, artifact(dir)))

	require.NoError(t, os.Chmod(bootstrap, 0o700))
	executable := artifact(dir)
	assert.NotEqual(t, first.Key, executable.Key)
	assert.Equal(t, []string{"-rwxr-xr-x bootstrap", "-rw-r--r-- z"}, listing(t, executable))

	require.NoError(t, os.WriteFile(bootstrap, []byte("changed"), 0o700))
	assert.NotEqual(t, executable.Key, artifact(dir).Key)
	_, err := executable.Open()
	assert.ErrorContains(t, err, "changed while it was being packaged")

	ready := content(t, first)
	assert.Equal(t, ready, content(t, artifact(folder(t, map[string]string{"src": string(ready)}))), "a zip goes as it is")
}

func TestRefusals(t *testing.T) {
	const nested = "Resources: {Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: child.yaml}}}"
	empty, looped := t.TempDir(), folder(t, map[string]string{"src/a": "a"})
	require.NoError(t, os.Mkdir(filepath.Join(empty, "src"), 0o700))
	require.NoError(t, os.Symlink(".", filepath.Join(looped, "src/again")))
	for _, c := range []struct{ dir, text, want string }{
		{t.TempDir(), function, `PACKAGING_FAILED \(Api, line 5\).*src does not exist`},
		{empty, function, "has no files"},
		{looped, function, "links to a folder that holds it"},
		{folder(t, map[string]string{"child.yaml": nested}), nested, "would contain itself"},
		{folder(t, map[string]string{"child.yaml": "A: 1\nA: 2"}), nested, `child.yaml.*DUPLICATE_KEY \(line 2\)`},
		{folder(t, map[string]string{"child.yaml": function}), nested, `In .*child.yaml: Code names`},
	} {
		_, result := packed(t, c.dir, c.text)
		require.Len(t, result.Problems, 1, c.want)
		assert.Regexp(t, c.want, result.Problems[0].String())
	}
}

func TestALinkThatLeadsNowhereIsLeftOut(t *testing.T) {
	dir := folder(t, map[string]string{"src/a": "a"})
	for link, target := range map[string]string{"gone": "../pruned", "itself": "itself", "under-a-file": "a/b", "good": "a"} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, "src", link)))
	}
	_, result := packed(t, dir, function)
	require.Empty(t, result.Problems)
	assert.Equal(t, []string{"-rw-r--r-- a", "-rw-r--r-- good"}, listing(t, result.Artifacts[0]))
}
