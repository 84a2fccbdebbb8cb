package assembly_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/assembly"
	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
)

const plain = `{"Parameters": {"Size": {"Type": "Number"}}, "Resources": {"Jobs": {"Type": "AWS::SQS::Queue"}}}`

func here() assembly.Place {
	return assembly.Place{Partition: "aws", Account: "111122223333", Region: "eu-west-1"}
}

// load takes a zip as far as a deploy would before it calls the account.
func load(body []byte, options events.Options) (*assembly.Assembly, []*assembly.Stack, []events.Problem) {
	files, problems := assembly.Unzip(body)
	if len(problems) > 0 {
		return nil, nil, problems
	}
	a, problems := assembly.Read(files)
	if len(problems) > 0 {
		return nil, nil, problems
	}
	stacks, problems := a.Choose(events.Deploy, options)
	if len(problems) > 0 {
		return nil, nil, problems
	}
	return a, stacks, a.Load(events.Deploy, stacks, here())
}

func TestChoose(t *testing.T) {
	a, problems := assembly.Read(fake.New(
		fake.Stack{Name: "Api", Needs: []string{"Data"}}, fake.Stack{Name: "Data", Needs: []string{"Net"}}, fake.Stack{Name: "Net"},
		fake.Stack{Name: "Api", Stage: "Prod", Needs: []string{"Data"}}, fake.Stack{Name: "Data", Stage: "Prod"},
	).FS())
	require.Empty(t, problems)
	named := func(names ...string) events.Options { return events.Options{Stacks: names} }
	for reason, c := range map[string]struct {
		action  events.Action
		options events.Options
		want    []string
	}{
		"no choice is every stack":           {events.Deploy, events.Options{}, []string{"Net", "Data", "Api", "Prod/Data", "Prod/Api"}},
		"a deploy takes what is needed":      {events.Deploy, named("Api"), []string{"Net", "Data", "Api"}},
		"unless it is exclusive":             {events.Deploy, events.Options{Stacks: []string{"Api"}, Exclusively: true}, []string{"Api"}},
		"a destroy takes only what is named": {events.Destroy, named("Api", "Net"), []string{"Net", "Api"}},
		"a stage":                            {events.Diff, named("Prod"), []string{"Prod/Data", "Prod/Api"}},
		"a path":                             {events.Deploy, named("Prod/Data"), []string{"Prod/Data"}},
		"a name in the account":              {events.Deploy, named("Prod-Data"), []string{"Prod/Data"}},
		"a pattern":                          {events.Deploy, named("*/D*"), []string{"Prod/Data"}},
	} {
		stacks, problems := a.Choose(c.action, c.options)
		assert.Empty(t, problems, reason)
		assert.Equal(t, c.want, assembly.Paths(stacks), reason)
	}
	_, problems = a.Choose(events.Deploy, named("Api", "Apo"))
	require.Len(t, problems, 1)
	assert.Contains(t, problems[0].Message, `"Apo". Its stacks are Api, Data, Net, Prod/Api, Prod/Data`)
}

func TestRefusals(t *testing.T) {
	one := func(edit func(*fake.Stack)) fake.App {
		s := fake.Stack{Name: "Shop", Template: plain}
		edit(&s)
		return fake.New(s)
	}
	sound := func() fake.App { return one(func(*fake.Stack) {}) }
	artifact := func(o fake.Object) fake.App { return one(func(s *fake.Stack) { s.Artifact = o }) }
	annotation := func(kind string) fake.Object {
		return fake.Object{"/Shop/Jobs": []fake.Object{{"type": kind, "data": "no good"}}}
	}
	for _, c := range []struct {
		app        fake.App
		code, text string
	}{
		{fake.App{}.With("index.js", ""), "NOT_AN_ASSEMBLY", "no manifest.json"},
		{fake.App{}.With("a/manifest.json", "{}").With("b/manifest.json", "{}"), "NOT_AN_ASSEMBLY", "exactly one folder"},
		{fake.App{}.With("manifest.json", `{"name": "a web app"}`), "INVALID_ASSEMBLY", "no version"},
		{fake.New(), "INVALID_ASSEMBLY", "no stacks"},
		{sound().With("../up", ""), "INVALID_ZIP", "not a path inside"},
		{sound().With("/rooted", ""), "INVALID_ZIP", "not a path inside"},
		{sound().With(`a\..\..\up`, ""), "INVALID_ZIP", "not a path inside"},
		{sound().With("./manifest.json", ""), "INVALID_ZIP", "twice"},
		{sound().With("Shop.assets.json", "["), "INVALID_ASSEMBLY", "Shop.assets.json is not what CDK writes"},
		{sound().Replace("manifest.json", "Shop.template.json", "gone.json"), "INVALID_ASSEMBLY", "gone.json is missing"},
		{sound().Replace("manifest.json", "Shop.template.json", "../t.json"), "INVALID_ASSEMBLY", "leaves the assembly"},
		{one(func(s *fake.Stack) { s.Files = map[string]string{"a.zip": "/home/src"} }), "INVALID_ASSEMBLY", "leaves the assembly"},
		{one(func(s *fake.Stack) { s.Needs = []string{"Shop"} }), "INVALID_ASSEMBLY", "depends on itself"},
		{one(func(s *fake.Stack) { s.Needs = []string{"Gone"} }), "INVALID_ASSEMBLY", "depends on Gone"},
		{one(func(s *fake.Stack) { s.Stage = "Prod" }).Replace("manifest.json", `:"assembly-Prod"`, `:"."`), "INVALID_ASSEMBLY", "two stages"},
		{one(func(s *fake.Stack) { s.Properties = fake.Object{"stackName": "a/b"} }), "INVALID_ASSEMBLY", "not a stack name"},
		{fake.New(fake.Stack{Name: "A-B"}, fake.Stack{Name: "B", Stage: "A"}), "STACK_NAME_TWICE", "both the stack A-B"},
		{artifact(fake.Object{"environment": "aws://999999999999/eu-west-1"}), "WRONG_ACCOUNT", "999999999999"},
		{artifact(fake.Object{"environment": "aws://unknown-account/us-east-1"}), "WRONG_REGION", "us-east-1"},
		{artifact(fake.Object{"metadata": annotation("aws:cdk:error")}), "CDK_ERROR", "[Error at /Shop/Jobs] no good"},
		{artifact(fake.Object{"additionalMetadataFile": "m.json"}).WithJSON("m.json", annotation("aws:cdk:error")), "CDK_ERROR", "[Error at /Shop/Jobs] no good"},
		{artifact(fake.Object{"metadata": annotation("aws:cdk:asset")}), "LEGACY_ASSET", "default synthesizer"},
		{sound().Replace("manifest.json", `"version"`, `"missing": [{"key": "vpc-provider:id=1"}], "version"`), "MISSING_CONTEXT", "Missing context keys: 'vpc-provider:id=1'"},
		{sound().With("validation-report.json", `{"pluginReports": [{"pluginName": "guard", "conclusion": "failure", "violations": [
			{"ruleName": "R1", "description": "too open", "severity": "error", "violatingConstructs": [{"constructPath": "Shop/Jobs"}]},
			{"ruleName": "R2", "description": "a remark", "severity": "warning", "violatingConstructs": [{"constructPath": "Shop/Jobs"}]}]}]}`), "CDK_ERROR", "[Error at Shop/Jobs] too open"},
	} {
		_, _, problems := load(c.app.Zip(""), events.Options{})
		if assert.Len(t, problems, 1, c.text) {
			assert.Equal(t, c.code, problems[0].Code, c.text)
			assert.Contains(t, problems[0].Message, c.text)
		}
	}
}

func TestFaultsOfStacksThatAreNotChosenDoNotCount(t *testing.T) {
	app := fake.New(fake.Stack{Name: "Shop", Template: plain}, fake.Stack{Name: "Edge", Artifact: fake.Object{
		"environment": "aws://unknown-account/us-east-1", "metadata": fake.Object{"/Edge": []fake.Object{{"type": "aws:cdk:error", "data": "no"}}},
	}})
	_, stacks, problems := load(app.Zip("cdk.out/"), events.Options{Stacks: []string{"Shop"}})
	assert.Empty(t, problems)
	assert.Equal(t, []string{"Shop"}, assembly.Paths(stacks))
}

func TestSizesThatAZipDeclaresAreLimited(t *testing.T) {
	declaring := func(name string, size uint64) []byte {
		var out bytes.Buffer
		archive := zip.NewWriter(&out)
		_, err := archive.CreateRaw(&zip.FileHeader{Name: name, Method: zip.Deflate, UncompressedSize64: size})
		require.NoError(t, err)
		require.NoError(t, archive.Close())
		return out.Bytes()
	}
	for text, body := range map[string][]byte{
		"unpacks to more than 2 GiB": declaring("asset", 3<<30),
		"larger than 32 MiB":         declaring("manifest.json", 33<<20),
		"cannot be read":             fake.New().Zip("")[:40],
	} {
		_, _, problems := load(body, events.Options{})
		require.Len(t, problems, 1, text)
		assert.Contains(t, problems[0].Message, text)
	}
}

func TestAssets(t *testing.T) {
	files := map[string]string{"code.zip": "asset.code", "child.json": "child.nested.template.json"}
	app := fake.New(fake.Stack{Name: "A", Stage: "Prod", Template: plain, Files: files}, fake.Stack{Name: "B", Template: plain, Files: files}).
		With("asset.code/bootstrap", "#!/bin/sh").With("asset.code/lib/data", "x").With("child.nested.template.json", "{}").With("asset.old/big", "stale")
	a, stacks, problems := load(app.Zip("cdk.out/"), events.Options{})
	require.Empty(t, problems)

	const bucket = "cdk-hnb659fds-assets-111122223333-eu-west-1"
	assets := assembly.AssetsOf(stacks)
	require.Equal(t, []assembly.File{
		{Name: "child.json", Bucket: bucket, Key: "child.json", Region: "eu-west-1", Path: "child.nested.template.json"},
		{Name: "code.zip", Bucket: bucket, Key: "code.zip", Region: "eu-west-1", Path: "asset.code", Zipped: true},
	}, assets.Files, "each is listed once, and the stacks' own templates are not")
	templates, err := a.Templates(stacks[1])
	require.NoError(t, err)
	assert.Equal(t, map[string][]byte{bucket + "/child.json": []byte("{}")}, templates)

	// An asset is packaged the same after a trip through the command's zip.
	slim, err := a.Zip(assets.Files, assembly.Inputs{})
	require.NoError(t, err)
	again, _, problems := load(slim, events.Options{})
	require.Empty(t, problems)
	assert.False(t, again.Has("asset.old"))
	var packaged bytes.Buffer
	require.NoError(t, again.Package(&packaged, assets.Files[1]))
	archive, err := zip.NewReader(bytes.NewReader(packaged.Bytes()), int64(packaged.Len()))
	require.NoError(t, err)
	modes := map[string]fs.FileMode{}
	for _, f := range archive.File {
		modes[f.Name] = f.Mode()
	}
	assert.Equal(t, map[string]fs.FileMode{"bootstrap": 0o755, "lib/data": 0o644}, modes)

	const nowhere = "../pruned/tool"
	for _, target := range []string{"../bootstrap", "/usr/bin/tool", nowhere} {
		app.With("asset.code/lib/link", target)["asset.code/lib/link"].Mode |= fs.ModeSymlink
		a, _, _ = load(app.Zip(""), events.Options{})
		if _, err = a.Size(assets.Files[1]); target != nowhere {
			assert.ErrorContains(t, err, "asset.code/lib/link is a link")
		} else {
			assert.NoError(t, err)
		}
	}

	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, app.FS()))
	a, _ = assembly.Read(os.DirFS(dir))
	var withoutLink bytes.Buffer
	require.NoError(t, a.Package(&withoutLink, assets.Files[1]))
	assert.Equal(t, packaged.Bytes(), withoutLink.Bytes(), "a link that leads nowhere is left out of a folder too")
}

func TestInputs(t *testing.T) {
	app := fake.New(
		fake.Stack{Name: "A", Template: plain, Properties: fake.Object{"tags": fake.Object{"team": "web", "env": "dev"}}},
		fake.Stack{Name: "B", Template: plain}, fake.Stack{Name: "C", Template: `{"Resources": {}}`},
	).With(assembly.InputsFile, `{"parameters": {"Size": "1", "B:Size": "2"}, "tags": {"env": "prod"}}`)
	a, stacks, _ := load(app.Zip(""), events.Options{})
	inputs, problems := a.Inputs()
	require.Empty(t, problems)
	require.Empty(t, inputs.Apply(stacks))
	assert.Equal(t, []map[string]string{{"Size": "1"}, {"Size": "2"}, nil}, []map[string]string{stacks[0].Parameters, stacks[1].Parameters, stacks[2].Parameters})
	assert.Equal(t, map[string]string{"team": "web", "env": "prod"}, stacks[0].Tags)
	assert.Len(t, assembly.Inputs{Parameters: map[string]string{"Sise": "1", "C:Size": "1"}}.Apply(stacks), 2)

	for text, want := range map[string]int{
		`{"parameter": {}}`: 1, `{"approval": ""}`: 1, `{"approval": null}`: 1, `{"monitor": ""}`: 1, `{"approval": "never", "monitor": "0"}`: 0,
	} {
		a, _, _ = load(app.With(assembly.InputsFile, text).Zip(""), events.Options{})
		_, problems = a.Inputs()
		assert.Len(t, problems, want, text)
	}
}
