package events

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func queues(count int, name string, action ResourceAction, changes ...Change) []Resource {
	rows := make([]Resource, count)
	for i := range rows {
		rows[i] = Resource{LogicalID: fmt.Sprint(name, i), Type: "AWS::SQS::Queue", Action: action, Status: ResourcePlanned, Changes: changes}
	}
	return rows
}

func TestMarkdownFitsACommentAndKeepsWhatMatters(t *testing.T) {
	long := Change{Path: "Text", After: strings.Repeat("x", 500)}
	for _, creates := range []int{900, 5000} {
		report := &Report{Action: Diff, Status: Succeeded, PlanHash: "abc", Resources: queues(creates, "New", ActionCreate, long), Outputs: map[string]string{},
			Warnings: []Problem{{Code: "W", Message: "Look."}}, Security: []SecurityChange{{LogicalID: "Role", Kind: SecurityIAM, Change: Added, Summary: "allow iam:* on *"}}}
		report.Resources = append(report.Resources, queues(1, "Changed", ActionUpdate, Change{Path: "DelaySeconds", Before: 1, After: 2})...)
		report.Resources = append(append(report.Resources, queues(1, "Replaced", ActionReplace)...), queues(1, "Gone", ActionDelete)...)
		for i := range 3000 {
			report.Notes, report.Outputs[fmt.Sprint("Output", i)] = append(report.Notes, Problem{Code: "N", Message: strings.Repeat("n", 50)}), strings.Repeat("o", 50)
		}
		markdown := report.Markdown()
		assert.Less(t, len(markdown), 65_536)
		assert.Regexp(t, `(?s)allow iam:\* on \*.*W: Look.*\[-\] Gone0.*\[±\] Replaced0.*DelaySeconds: 1 → 2.*\[\+\] New0.*without their changes.*more in the JSON report.*--expect-plan abc`, markdown)
		assert.Equal(t, creates > 900, strings.Contains(markdown, "more resources are not shown"))
	}
}

func TestMarkdownNeverCutsADeleteAWarningOrAGrant(t *testing.T) {
	report := &Report{Action: Diff, Resources: append(queues(10, "New", ActionCreate), queues(3000, "Gone", ActionDelete)...)}
	for range 3000 {
		report.Warnings = append(report.Warnings, Problem{Code: CodeDataLoss, Message: "lost"}, Problem{Code: "W", Message: "Look."})
		report.Security = append(report.Security, SecurityChange{LogicalID: "Role", Kind: SecurityIAM, Change: Added, Summary: "allow iam:*"})
	}
	markdown := report.Markdown()
	for _, part := range []string{"[-] Gone", "DATA_LOSS: lost", "W: Look.", "allow iam:*"} {
		assert.Equal(t, 3000, strings.Count(markdown, part), part)
	}
	assert.Contains(t, markdown, "**10 more resources are not shown.**")
}

func TestTheSecurityTableFollowsLossOfData(t *testing.T) {
	report := &Report{Stack: "App", Action: Diff, Status: Succeeded, Resources: queues(1, "Jobs", ActionUpdate), Warnings: []Problem{{Code: CodeDataLoss, Message: "lost"}},
		Security: []SecurityChange{
			{Stack: "Api", LogicalID: "Url", Kind: SecurityPublic, Change: Added, Summary: "anyone"},
			{LogicalID: "Role", Kind: SecurityIAM, Change: Removed, Summary: "a|b"},
		}}
	const top = "Data loss\n  DATA_LOSS: lost\n\nSecurity changes\n  + public   Api.Url  anyone\n  - iam      Role     a|b\n\n"
	assert.True(t, strings.HasPrefix(report.Text(), top+"[~] Jobs0"), report.Text())
	assert.True(t, strings.HasPrefix(report.Summary(), top), report.Summary())
	assert.Contains(t, report.Markdown(), "| + | `public` | `Api.Url` | `anyone` |\n| - | `iam` | `Role` | `a\\u007cb` |\n\n```diff")
	report.Status = RolledBack
	assert.Contains(t, report.Text(), "Security changes, as planned\n")
}

func TestMetadataAloneIsNoChange(t *testing.T) {
	report := &Report{Stack: "Shop", Action: Diff, Status: Succeeded, Resources: append(queues(1, "Jobs", ActionNone),
		Resource{LogicalID: "CDKMetadata", Type: "AWS::CDK::Metadata", Action: ActionUpdate, Status: ResourcePlanned})}
	assert.Equal(t, "Shop: diff succeeded. 1 unchanged.\n", report.Text())
	assert.NotContains(t, report.Markdown(), "CDKMetadata")
	assert.False(t, report.HasChanges())
}

func TestAShortenedListOfDriftKeepsTheDeleted(t *testing.T) {
	report := &Report{Action: Drift, Resources: queues(200, "Jobs", ActionNone)}
	for i := range report.Resources {
		report.Resources[i].Drift = Modified
	}
	report.Resources[199].Drift = Deleted
	found := NewDriftFound(report, "key")
	require.Len(t, found.Resources, maxEventResources)
	assert.Equal(t, "Jobs199", found.Resources[0].LogicalID)
}
