package command

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"updraft/cmd/updraft/client"
	"updraft/events"
)

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

type outputsCommand struct {
	Stack      string `arg:"" optional:"" help:"The stack. Default: that of samconfig.toml."`
	Shell      bool   `help:"Print assignments for a POSIX shell's eval."`
	Prefix     string `placeholder:"TEXT" help:"With --shell, put this before each name."`
	ConfigEnv  string `placeholder:"NAME" help:"The environment in samconfig.toml. Default: default."`
	ConfigFile string `placeholder:"FILE" help:"The file to read in place of samconfig.toml."`
}

func (outputsCommand) Help() string {
	return "A secret value is shown as " + events.SecretText + "." +
		examples("updraft outputs Shop", "updraft outputs Shop --json | jq -r .Url", `eval "$(updraft outputs Shop --shell --prefix shop_)"`)
}

func (cmd *outputsCommand) Run(a *app) error {
	switch {
	case cmd.Shell && a.globals.JSON:
		return errors.New("--json and --shell both want standard output. Give one of them")
	case cmd.Prefix != "" && !cmd.Shell:
		return errors.New("--prefix is for --shell. Add that, or remove it")
	case cmd.Prefix != "" && !variableName.MatchString(cmd.Prefix):
		return errors.New("--prefix takes letters, digits and underscores, and no digit first")
	}
	outputs, err := cmd.read(a)
	if err != nil {
		return err
	}
	if a.globals.JSON {
		return a.printJSON(outputs)
	}
	if len(outputs) == 0 {
		a.say("%s has no outputs.", cmd.Stack)
	}
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		line := name + ": " + outputs[name]
		if cmd.Shell {
			if line, err = assignment(cmd.Prefix, name, outputs[name]); err != nil {
				return err
			}
			if outputs[name] == events.SecretText {
				a.warn(name + " is secret, so it is given as " + events.SecretText + ".")
			}
		}
		if !cmd.Shell || isTerminal(a.Out) {
			line = events.Printable(line)
		}
		out.WriteString(line + "\n")
	}
	return a.print(out.String())
}

func (cmd *outputsCommand) read(a *app) (map[string]string, error) {
	if flags := (projectFlags{ConfigEnv: cmd.ConfigEnv, ConfigFile: cmd.ConfigFile}); cmd.Stack == "" || flags.namesConfig() {
		settings, _, err := a.findSAMConfig(".", flags)
		if err != nil {
			return nil, err
		}
		if cmd.Stack == "" {
			cmd.Stack = settings.Stack
		}
	}
	if cmd.Stack == "" {
		return nil, errors.New("name the stack, as in `updraft outputs Shop`")
	}
	if err := events.CheckStackName(cmd.Stack); err != nil {
		return nil, err
	}
	c, err := a.connect()
	if err != nil {
		return nil, err
	}
	outputs, err := c.Outputs(a.ctx, cmd.Stack)
	if err == nil && len(outputs) == 0 {
		// A destroy leaves an empty file.
		_, _, err = a.readState(c, cmd.Stack)
	}
	if errors.Is(err, client.ErrNotFound) {
		return nil, a.noSuchStack(c, cmd.Stack)
	}
	return outputs, err
}

// assignment writes one for a POSIX shell. The variables that a shell obeys, such as PATH, PS4 or zsh's path, are all
// in one case, so with no prefix it takes only a name in both.
func assignment(prefix, name, text string) (string, error) {
	switch {
	case !variableName.MatchString(prefix + name), prefix == "" && (name == strings.ToUpper(name) || name == strings.ToLower(name)):
		return "", fmt.Errorf("the output %s cannot safely be a variable, since the shell may have one of that name, or not take it. Add a prefix, such as --prefix out_", name)
	case strings.ContainsRune(text, 0):
		return "", fmt.Errorf("the output %s has a NUL character, which no variable can hold. Use --json", name)
	}
	return prefix + name + "='" + strings.ReplaceAll(text, "'", `'\''`) + "'", nil
}

// checkOutputsFile finds before a deploy that its outputs would have nowhere to go.
func checkOutputsFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		return fmt.Errorf("the outputs file %s is a folder. Give the name of a file", path)
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("make the folder for the outputs file: %w", err)
	}
	return nil
}

// writeOutputsFile writes the outputs of the stacks that succeeded, by stack. As with CDK, a stack that has none is
// left out. If no stack succeeded, it leaves the file alone.
func writeOutputsFile(path string, report *events.Report) error {
	succeeded := map[string]bool{}
	if len(report.Stacks) == 0 && report.Status == events.Succeeded {
		succeeded[report.Stack] = true
	}
	for _, member := range report.Stacks {
		if member.Status == events.Succeeded {
			succeeded[member.Stack] = true
		}
	}
	if len(succeeded) == 0 {
		return nil
	}
	byStack := map[string]map[string]string{}
	for key, text := range report.Outputs {
		stack, name, qualified := strings.Cut(key, ".")
		if !qualified {
			stack, name = report.Stack, key
		}
		if succeeded[stack] && byStack[stack] == nil {
			byStack[stack] = map[string]string{}
		}
		if succeeded[stack] {
			byStack[stack][name] = text
		}
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(byStack); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(out.String()), 0o666); err != nil {
		return fmt.Errorf("the deploy stands, but its outputs were not written; `updraft outputs` has them: %w", err)
	}
	return nil
}
