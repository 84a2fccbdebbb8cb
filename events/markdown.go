package events

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxMarkdownDiff keeps a report within the 65,536 characters of a comment on GitHub.
const maxMarkdownDiff = 45_000

// maxMarkdownLosses is how many warnings of lost data are spelt out, under the line that names every resource.
const maxMarkdownLosses = 20

// Markdown returns the report for a pull request. Whatever comes from a template is set as code, so it
// cannot add a link, an image or a mention.
func (r *Report) Markdown() string {
	var out strings.Builder
	fmt.Fprintf(&out, "### %s: %s %s\n\n", code(r.Stack), r.Deed(), r.Status)
	if tally := r.Tally(); tally != "" {
		out.WriteString(tally + ".\n\n")
	}
	var lost []string
	for _, resource := range r.Resources {
		if resource.DataLoss {
			lost = append(lost, code(r.Qualify(resource.Stack, resource.LogicalID)))
		}
	}
	if len(lost) > 0 {
		fmt.Fprintf(&out, "**Data loss:** %s\n\n", strings.Join(lost, ", "))
	}
	losses, warnings := r.losses()
	markdownProblems(&out, "", losses[:min(len(losses), maxMarkdownLosses)])
	markdownProblems(&out, "Errors", r.Errors)
	r.markdownDiff(&out)
	markdownProblems(&out, "Warnings", warnings)
	markdownProblems(&out, "Notes", r.Notes)
	var stacks, outputs lines
	for _, stack := range r.Stacks {
		stacks.add("%s: %s", stack.Stack, stack.Status)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Outputs)) {
		outputs.add("%s = %s", name, r.Outputs[name])
	}
	markdownBlock(&out, "Stacks", "text", stacks)
	markdownBlock(&out, "Outputs", "text", outputs)
	if r.PlanHash != "" && r.Action.Traits().Preview {
		fmt.Fprintf(&out, "Deploy exactly this with %s.\n\n", code("--expect-plan "+r.PlanHash))
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func (r *Report) markdownDiff(out *strings.Builder) {
	var diff lines
	size, omitted := 0, 0
	for _, resource := range r.Resources {
		var block lines
		resource.LogicalID = r.Qualify(resource.Stack, resource.LogicalID)
		if block.resource(resource); len(block) == 0 {
			continue
		}
		if size += len(block.String()) + 2*len(block); size > maxMarkdownDiff {
			omitted++
			continue
		}
		// The first column is what colours a line in a diff block.
		sign := "! "
		if strings.HasPrefix(block[0], "[+]") || strings.HasPrefix(block[0], "[-]") {
			sign = block[0][1:2] + " "
		}
		for _, line := range block {
			diff, sign = append(diff, sign+line), "  "
		}
	}
	markdownBlock(out, "", "diff", diff)
	if omitted > 0 {
		fmt.Fprintf(out, "**%d more resources are not shown.** The JSON report has them all.\n\n", omitted)
	}
}

func markdownProblems(out *strings.Builder, title string, problems []Problem) {
	var block lines
	for _, problem := range problems {
		block.add("%s", problem)
	}
	markdownBlock(out, title, "text", block)
}

func markdownBlock(out *strings.Builder, title, language string, block lines) {
	if len(block) == 0 {
		return
	}
	if title != "" {
		fmt.Fprintf(out, "**%s**\n\n", title)
	}
	text := block.String()
	marks := fence(text, "```")
	fmt.Fprintf(out, "%s%s\n%s%s\n\n", marks, language, text, marks)
}

func code(text string) string {
	text = Printable(text)
	marks := fence(text, "`")
	if marks != "`" {
		text = " " + text + " "
	}
	return marks + text + marks
}

// fence returns a run of backticks that text does not hold.
func fence(text, shortest string) string {
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(len(shortest), longest+1))
}
