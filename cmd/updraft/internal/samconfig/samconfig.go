// Package samconfig reads what the SAM CLI's configuration file says about a deploy.
package samconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"updraft/engine/template"
	"updraft/events"
)

// DefaultEnv is the environment that is read unless another is named.
const DefaultEnv = "default"

// Settings are those of one environment.
type Settings struct {
	Stack, Region, Profile string
	// Template is a path from the working folder, or "".
	Template string
	// Parameters and Tags are nil where the file has none.
	Parameters, Tags map[string]string
	// Repositories holds the ECR repository of each function by its logical id, and under "" that of any other.
	Repositories map[string]string
	// Confirm asks for a look at the plan first, and PlanOnly for nothing but the plan.
	Confirm, PlanOnly, NoRollback bool
	// Environments are all that the file has.
	Environments []string
	// Warnings name the keys that have no effect.
	Warnings []string
}

// Find returns the file that the SAM CLI would read in a folder, or "".
func Find(folder string) string {
	for _, name := range []string{"samconfig.toml", "samconfig.yaml", "samconfig.yml"} {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			return filepath.Join(folder, name)
		}
	}
	return ""
}

// Read returns the settings of an environment, in which the table deploy goes over global. With env "" it reads the
// default one, which need not exist. The error has a line for each fault, and quotes no parameter's value.
func Read(path, env string) (Settings, error) {
	root, err := readFile(path)
	if err != nil {
		return Settings{}, err
	}
	r := &reader{path: path, Settings: Settings{Repositories: map[string]string{}}}
	if root.Kind != template.MapNode && root.Kind != template.NullNode {
		return Settings{}, fmt.Errorf("%s holds %s. It needs a table such as default.deploy.parameters", path, root.Kind)
	}
	for _, entry := range root.Entries {
		if entry.Value.Kind == template.MapNode {
			r.Environments = append(r.Environments, entry.Key)
		} else if slices.Contains(knownKeys(), entry.Key) {
			r.fail(entry.Key, "is outside any table. Put it under default.deploy.parameters")
		}
	}
	if env != "" && !slices.Contains(r.Environments, env) {
		return Settings{}, fmt.Errorf("%s has no environment %q.%s It has: %s", path, env, events.Suggest(env, r.Environments), cmp.Or(strings.Join(r.Environments, ", "), "none"))
	}
	env = cmp.Or(env, DefaultEnv)
	commands := root.Get(env)
	for _, entry := range entriesOf(commands) {
		if hint := events.Suggest(entry.Key, []string{"global", "deploy"}); hint != "" && entry.Key != "global" && entry.Key != "deploy" {
			r.fail(env+"."+entry.Key, "is not a command of SAM.%s", hint)
		}
	}
	deploy := r.table(commands.Get("deploy"), env+".deploy")
	for _, entry := range r.table(commands.Get("global"), env+".global") {
		if !slices.ContainsFunc(deploy, func(own template.Entry) bool { return own.Key == entry.Key }) {
			r.apply(entry)
		}
	}
	for _, entry := range deploy {
		r.apply(entry)
	}
	return r.Settings, errors.Join(r.faults...)
}

type reader struct {
	Settings
	path   string
	faults []error
	// included counts the files of parameters that were read.
	included int
}

func (r *reader) fail(key, format string, args ...any) {
	r.faults = append(r.faults, fmt.Errorf("%s: %s %s", r.path, key, fmt.Sprintf(format, args...)))
}

func (r *reader) warn(key, why string) {
	r.Warnings = append(r.Warnings, fmt.Sprintf("%s: %s has no effect: %s.", r.path, key, why))
}

func entriesOf(n *template.Node) []template.Entry {
	if n == nil {
		return nil
	}
	return n.Entries
}

// table returns a command's settings. SAM reads nothing beside them, so anything else there is misplaced.
func (r *reader) table(command *template.Node, name string) []template.Entry {
	parameters := command.Get("parameters")
	for _, n := range []*template.Node{command, parameters} {
		if n != nil && n.Kind != template.MapNode && n.Kind != template.NullNode {
			r.fail(name, "holds %s. Its settings go in the table %s.parameters", n.Kind, name)
		}
	}
	for _, entry := range entriesOf(command) {
		if entry.Key != "parameters" {
			r.fail(name+"."+entry.Key, "is not read. Settings go in the table %s.parameters", name)
		}
	}
	return entriesOf(parameters)
}

func (r *reader) text(entry template.Entry) string {
	if !entry.Value.IsScalar() {
		r.fail(entry.Key, "holds %s. Give it text", entry.Value.Kind)
	}
	return strings.TrimSpace(entry.Value.Text)
}

// flag takes the words that the SAM CLI does, in quotes or not.
func (r *reader) flag(entry template.Entry) bool {
	word := strings.ToLower(strings.TrimSpace(entry.Value.Text))
	on := slices.Contains([]string{"true", "t", "yes", "y", "on", "1"}, word)
	if !on && !slices.Contains([]string{"false", "f", "no", "n", "off", "0"}, word) {
		r.fail(entry.Key, "must be true or false")
	}
	return on
}
