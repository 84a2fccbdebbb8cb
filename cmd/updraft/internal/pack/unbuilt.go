package pack

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"updraft/engine/template"
)

var requirement = regexp.MustCompile(`(?m)^\x{feff}?[ \t]*(\w[\w.-]*)`)

// warnIfUnbuilt warns of code that deploys with no error, and fails when it is called. runtime is nil for a layer.
func (p *packer) warnIfUnbuilt(resource template.Entry, code, runtime *template.Node) {
	if !isLocal(code) {
		return
	}
	folder, metadata := p.locate(code.Text), resource.Value.Get("Metadata")
	if info, err := os.Stat(folder); err != nil || !info.IsDir() || slices.Contains(strings.Split(filepath.ToSlash(folder), "/"), ".aws-sam") ||
		// sam build adds the id to what it has built, in whichever folder.
		metadata.Get("SamResourceId") != nil || metadata.Get("SkipBuild").Value() == true {
		return
	}
	sign := ""
	if method := metadata.Get("BuildMethod"); method != nil {
		sign = "its Metadata has the BuildMethod " + method.Text
	} else if runtime != nil {
		if sign = signOfSource(os.DirFS(folder), runtime.Text); sign != "" {
			sign = code.Text + " has " + sign
		}
	}
	if sign != "" {
		p.warn(resource.Key, fmt.Sprintf("looks unbuilt: %s. Updraft builds nothing, so run `sam build`, and then deploy .aws-sam/build/template.yaml.", sign))
	}
}

// signOfSource says what in a folder calls for a build, or returns "".
func signOfSource(folder fs.FS, runtime string) string {
	first := func(patterns string) string {
		for pattern := range strings.FieldsSeq(patterns) {
			if names, _ := fs.Glob(folder, pattern); len(names) > 0 {
				return names[0]
			}
		}
		return ""
	}
	for _, rule := range []struct {
		runtime, source, built, lack string
		// applies may be nil.
		applies func(fs.FS) bool
	}{
		{"nodejs", "package.json", "node_modules", "node_modules", needsNodeModules},
		{"nodejs", "*.ts *.mts", "*.js *.mjs *.cjs dist build", "JavaScript", nil},
		{"python", "requirements.txt", "*.dist-info *.egg-info", "installed packages", needsPythonPackages},
		{"ruby", "Gemfile", "vendor", "vendor folder", nil},
		{"java", "pom.xml build.gradle build.gradle.kts *.java", "*.class lib/*.jar", "classes", nil},
		{"dotnet", "*.csproj *.fsproj", "*.dll bootstrap", "assemblies", nil},
		{"provided", "go.mod *.go Cargo.toml Makefile", "bootstrap", "bootstrap", nil},
	} {
		if !strings.HasPrefix(runtime, rule.runtime) {
			continue
		}
		if source := first(rule.source); source != "" && first(rule.built) == "" && (rule.applies == nil || rule.applies(folder)) {
			return source + " and no " + rule.lack
		}
	}
	return ""
}

// needsNodeModules reports whether there is a dependency beside the SDK, which the runtime has.
func needsNodeModules(folder fs.FS) bool {
	var manifest struct{ Dependencies map[string]string }
	data, err := fs.ReadFile(folder, "package.json")
	if err != nil || json.Unmarshal(data, &manifest) != nil {
		return true
	}
	for name := range manifest.Dependencies {
		if !strings.HasPrefix(name, "@aws-sdk/") {
			return true
		}
	}
	return false
}

// needsPythonPackages is the same for Python.
func needsPythonPackages(folder fs.FS) bool {
	data, err := fs.ReadFile(folder, "requirements.txt")
	return err != nil || slices.ContainsFunc(requirement.FindAllStringSubmatch(string(data), -1), func(match []string) bool {
		return match[1] != "boto3" && match[1] != "botocore"
	})
}
