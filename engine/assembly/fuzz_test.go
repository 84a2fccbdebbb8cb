package assembly_test

import (
	"io"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"updraft/engine/assembly"
	fake "updraft/engine/assembly/assemblytest"
	"updraft/events"
)

func sampleApp() fake.App {
	return fake.New(
		fake.Stack{Name: "Api", Needs: []string{"Data"}, Template: plain, Files: map[string]string{"code.zip": "asset.code", "n.json": "nested.json"}},
		fake.Stack{Name: "Data", Template: plain, Images: map[string]fake.Object{"tag": {"directory": "asset.code"}}},
		fake.Stack{Name: "Api", Stage: "Prod", Template: "{}"},
	).With("asset.code/a", "a").With("nested.json", plain).With(assembly.InputsFile, `{"parameters": {"Api:Size": "1"}}`).
		With("validation-report.json", `{"pluginReports": [{"conclusion": "success", "violations": [{"violatingConstructs": [{"constructPath": "Api/Jobs"}]}]}]}`)
}

// checkAssembly takes files as far as a deploy does. What is taken has its stacks in order, and its assets inside it.
func checkAssembly(t *testing.T, files fs.FS) {
	a, problems := assembly.Read(files)
	require.NotEqual(t, a == nil, len(problems) == 0)
	if a == nil {
		return
	}
	stacks, problems := a.Choose(events.Deploy, events.Options{})
	if len(problems) > 0 || len(a.Load(events.Deploy, stacks, here())) > 0 {
		return
	}
	inputs, _ := a.Inputs()
	inputs.Apply(stacks)
	for i, s := range stacks {
		require.NoError(t, events.CheckStackName(s.Name))
		for _, need := range s.Needs {
			require.True(t, slices.Contains(stacks[:i], need))
		}
		_, _ = a.Templates(s) // a file may be missing or damaged, here and below
		for _, f := range s.Assets.Files {
			require.True(t, f.Path == "" || fs.ValidPath(f.Path), f.Path)
			if _, err := a.Size(f); err == nil {
				_ = a.Package(io.Discard, f)
			}
		}
	}
}

// FuzzAssembly changes one file of an app.
func FuzzAssembly(f *testing.F) {
	sample := sampleApp()
	names := slices.Sorted(maps.Keys(sample))
	for i, name := range names {
		f.Add(uint8(i), string(sample[name].Data))
	}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		checkAssembly(t, maps.Clone(sample).With(names[int(file)%len(names)], text).FS())
	})
}

// FuzzZip changes the zip around an app.
func FuzzZip(f *testing.F) {
	f.Add(sampleApp().Zip("cdk.out/"))
	f.Add(fake.New(fake.Stack{Name: "A", Template: "{}"}).Zip(""))
	f.Fuzz(func(t *testing.T, body []byte) {
		files, problems := assembly.Unzip(body)
		require.NotEqual(t, files == nil, len(problems) == 0)
		if files != nil {
			checkAssembly(t, files)
		}
	})
}
