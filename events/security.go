package events

import (
	"fmt"
	"strings"
)

// SecurityKind is what a SecurityChange is about.
type SecurityKind string

// The kinds of security change.
const (
	SecurityIAM     SecurityKind = "iam"
	SecurityNetwork SecurityKind = "network"
	// SecurityPublic is a grant or an opening that is for anyone.
	SecurityPublic SecurityKind = "public"
)

// Direction says whether a grant or an opening comes or goes.
type Direction string

// The directions.
const (
	Added   Direction = "added"
	Removed Direction = "removed"
)

// SecurityChange is a grant or an opening that a plan adds or removes.
type SecurityChange struct {
	// Stack is set in the report of an assembly.
	Stack     string       `json:"stack,omitempty"`
	LogicalID string       `json:"logicalId"`
	Kind      SecurityKind `json:"kind"`
	Change    Direction    `json:"change"`
	// Summary is one line for people. A value that is not known yet stands in it as ${Resource.Attribute}.
	Summary string `json:"summary"`
	// Widens is set if the change can give more access than there was: a grant comes, or a restriction goes.
	Widens bool `json:"widens,omitempty"`
}

func (c SecurityChange) sign() string {
	if c.Change == Removed {
		return "-"
	}
	return "+"
}

func (r *Report) securityTitle() string {
	if r.Status == Succeeded {
		return "Security changes"
	}
	return "Security changes, as planned"
}

// SecurityText returns the table of security changes, or "" if there are none.
func (r *Report) SecurityText() string {
	if len(r.Security) == 0 {
		return ""
	}
	const widest = 48
	width := 0
	for _, c := range r.Security {
		width = max(width, min(len(r.Qualify(c.Stack, c.LogicalID)), widest))
	}
	out := lines{r.securityTitle()}
	for _, c := range r.Security {
		out.add("  %s %-7s  %-*s  %s", c.sign(), c.Kind, width, r.Qualify(c.Stack, c.LogicalID), c.Summary)
	}
	return out.String() + "\n"
}

func (r *Report) markdownSecurity(out *strings.Builder) {
	if len(r.Security) == 0 {
		return
	}
	// Renderers differ on whether a backslash keeps a bar from ending its cell.
	cell := func(text string) string { return code(strings.ReplaceAll(text, "|", `\u007c`)) }
	fmt.Fprintf(out, "**%s**\n\n| | Kind | Resource | Grant or opening |\n|---|---|---|---|\n", r.securityTitle())
	for _, c := range r.Security {
		fmt.Fprintf(out, "| %s | %s | %s | %s |\n", c.sign(), cell(string(c.Kind)), cell(r.Qualify(c.Stack, c.LogicalID)), cell(c.Summary))
	}
	out.WriteString("\n")
}
