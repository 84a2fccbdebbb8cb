package command

import (
	"fmt"
	"io"
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"updraft/cmd/updraft/client"
	"updraft/events"
	"updraft/statemachine"
)

// progress prints a line for each step. Its columns widen as longer names arrive.
type progress struct {
	out                io.Writer
	idWidth, typeWidth int
}

func newProgress(out io.Writer) *progress { return &progress{out: out, idWidth: 22, typeWidth: 34} }

func (p *progress) line(line statemachine.Line) {
	action := events.ResourceAction(line.Action)
	if line.Outcome == "not-started" || line.Outcome == "done" && action == events.ActionNone ||
		(events.Resource{Type: line.Type, Status: events.ResourceStatus(line.Outcome)}).Incidental() {
		return
	}
	mark, outcome := action.Mark(), strings.ReplaceAll(line.Outcome, "-", " ")
	switch line.Outcome {
	case "done":
		outcome = strings.TrimSuffix(line.Action, "e") + "ed"
	case "waiting":
		mark, outcome = "[ ]", line.Action+" under way"
	case "failed":
		mark, outcome = "[!]", line.Action+" failed"
	case "rolled-back":
		mark = "[x]"
	}
	if client.Undoing(line) {
		outcome += " in rollback"
	}
	if line.Detail != "" {
		outcome += ": " + line.Detail
	}
	p.idWidth, p.typeWidth = max(p.idWidth, min(len(line.LogicalID), 48)), max(p.typeWidth, min(len(line.Type), 48))
	text := fmt.Sprintf("%s %-*s  %-*s  %-6s  %s", mark, p.idWidth, line.LogicalID, p.typeWidth, line.Type, line.Route, outcome)
	fmt.Fprint(p.out, paint(p.out, events.Printable(text)+"\n"))
}

func isTerminal[T any](stream T) bool {
	file, is := any(stream).(*os.File)
	return is && term.IsTerminal(int(file.Fd()))
}

// paint colours the marks and headings of a report, if it is for a terminal that wants colour.
func paint(out io.Writer, text string) string {
	if !isTerminal(out) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return text
	}
	lipgloss.EnableLegacyWindowsANSI(out.(*os.File))
	bold := lipgloss.NewStyle().Bold(true)
	green, yellow, red := bold.Foreground(lipgloss.Green), bold.Foreground(lipgloss.Yellow), bold.Foreground(lipgloss.Red)
	starts := map[string]lipgloss.Style{
		"[+]": green, "[<]": green, "[~]": yellow, "[?]": yellow, "[x]": yellow, "[±]": red, "[-]": red, "[!]": red,
		"Notes": bold, "Outputs": bold, "Stacks": bold, "Warnings": yellow, "Security": yellow, "Errors": red, "Data": red,
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		first, _, _ := strings.Cut(line, " ")
		if style, has := starts[first]; has {
			lines[i] = style.Render(first) + strings.ReplaceAll(line[len(first):], "[DATA LOSS]", red.Render("[DATA LOSS]"))
		}
	}
	return strings.Join(lines, "\n")
}
