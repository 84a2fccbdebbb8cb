package command

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// completeVerb is how a completion script asks for candidates. The words so far follow it, the last being the one at hand.
const completeVerb = "__complete"

// Where there is no candidate, each script leaves the word to the shell, which offers files.
const (
	bashCompletion = `_updraft() {
	local IFS=$'\n'
	COMPREPLY=($(updraft __complete "${COMP_WORDS[@]:1:COMP_CWORD}"))
}
complete -o default -F _updraft updraft
`
	zshCompletion = `_updraft() {
	local -a found
	found=(${(f)"$(updraft __complete "${(@)words[2,CURRENT]}")"})
	if (( $#found )); then compadd -a found; else _files; fi
}
compdef _updraft updraft
`
	fishCompletion = `function __updraft_complete
	set -l words (commandline -opc)
	set -e words[1]
	set -l word (commandline -ct)
	updraft __complete $words "$word" | string match -r '.+'
end
complete -c updraft -f -n '__updraft_complete >/dev/null' -a '(__updraft_complete)'
`
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return "It completes commands, flags and files, and calls nothing. Put one of these lines in your shell's start-up file." +
		examples(`eval "$(updraft completion bash)"`, `eval "$(updraft completion zsh)"`, "updraft completion fish | source")
}

func (c *completionCommand) Run(a *app) error {
	return a.print(map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[c.Shell])
}

// complete returns the candidates for the last word, from the grammar.
func complete(node *kong.Node, words []string) []string {
	if len(words) == 0 {
		words = []string{""}
	}
	word, isValue := words[len(words)-1], false
	flags := func() []*kong.Flag { return slices.Concat(node.AllFlags(true)...) }
	for _, earlier := range words[:len(words)-1] {
		switch child := slices.IndexFunc(node.Children, func(n *kong.Node) bool { return n.Name == earlier }); {
		case earlier == "--":
			return nil
		case isValue:
			// Bash makes three words of --flag=value.
			isValue = earlier == "="
		case child >= 0:
			node = node.Children[child]
		default:
			isValue = slices.ContainsFunc(flags(), func(f *kong.Flag) bool {
				return !f.IsBool() && (earlier == "--"+f.Name || earlier == "-"+string(f.Short))
			})
		}
	}
	var all []string
	switch {
	case isValue:
	case strings.HasPrefix(word, "-"):
		for _, flag := range flags() {
			all = append(all, "--"+flag.Name)
		}
	case len(node.Positional) > 0:
		all = node.Positional[0].EnumSlice()
	default:
		for _, child := range node.Children {
			if !child.Hidden {
				all = append(all, child.Name)
			}
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(all, func(candidate string) bool { return candidate == "" || !strings.HasPrefix(candidate, word) })
}
