package events

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextOfADiff(t *testing.T) {
	report := &Report{
		Stack: "Shop", Action: Diff, Status: Succeeded, PlanHash: "abc",
		Resources: []Resource{
			{LogicalID: "Api", Type: "AWS::Lambda::Function", Action: ActionCreate, Status: ResourcePlanned, ViaCloudControl: []string{"TenancyConfig"}},
			{LogicalID: "Same", Type: "AWS::SQS::Queue", Action: ActionNone, Status: ResourcePlanned},
			{LogicalID: "News", Type: "AWS::SNS::Topic", Action: ActionUpdate, Status: ResourcePlanned, ReturningToSDK: true,
				Changes: []Change{{Path: "DisplayName", Before: "a<b", After: UnknownText}, {Path: "FifoTopic", Before: false}}},
			{LogicalID: "Orders", Type: "AWS::DynamoDB::Table", Action: ActionReplace, Status: ResourcePlanned, DataLoss: true, Reason: "TableName is create-only",
				Changes: []Change{{Path: "TableName", Before: "a", After: "b", Replaces: true}}},
			{LogicalID: "Old", Type: "AWS::SQS::Queue", Action: ActionDelete, Status: ResourcePlanned},
		},
		Warnings: []Problem{{Code: "W", Message: "Look.", LogicalID: "Api", Line: 7}},
		Outputs:  map[string]string{"Url": "https://example.com"},
	}
	assert.Equal(t, `[±] Orders  AWS::DynamoDB::Table  [DATA LOSS]
      TableName is create-only
      TableName (forces replacement): "a" → "b"
[-] Old  AWS::SQS::Queue
[~] News  AWS::SNS::Topic  [returning to SDK provider]
      DisplayName: "a<b" → (known after deploy)
      FifoTopic: false → (none)
[+] Api  AWS::Lambda::Function  [via CC API: TenancyConfig]

Warnings
  W (Api, line 7): Look.

Outputs
  Url = https://example.com

Shop: diff succeeded. 1 to create, 1 to update, 1 to replace, 1 to delete, 1 unchanged.
Plan hash: abc
`, report.Text())
	assert.True(t, report.HasChanges())
	markdown := report.Markdown()
	for _, part := range []string{"\n+ [+] Api", "```diff\n! [±] Orders", "\n- [-] Old", "**Data loss:** `Orders`", "`--expect-plan abc`"} {
		assert.Contains(t, markdown, part)
	}
	report.Resources = report.Resources[1:2]
	assert.False(t, report.HasChanges())
}

func TestTextOfDrift(t *testing.T) {
	report := sample[Report](t, "report-drift")
	assert.Equal(t, `[~] Jobs  AWS::SQS::Queue  modified
      DelaySeconds: expected 5, actual 60

Shop: drift succeeded in 2s. 1 modified, 1 in sync.
`, report.Text())
	assert.True(t, report.HasChanges())
	report.Resources[0].Drift = DriftUnknown
	assert.False(t, report.HasChanges())
}

func TestLongValuesAreShownWhereTheyDiffer(t *testing.T) {
	same := strings.Repeat("é", 5000)
	text := (&Report{Resources: []Resource{{Action: ActionUpdate, Changes: []Change{{Path: "Code", Before: same + "OLD" + same, After: same + "NEW" + same}}}}}).Text()
	assert.Regexp(t, `(?s)before +…é+OLD.*after +…é+NEW`, text)
	assert.Less(t, len(text), 1500)
}

func TestTextFromATemplateStaysText(t *testing.T) {
	const hostile = "\x1b[2J\r\u009b\u202e\n```\n[link](x)"
	report := &Report{
		Stack: hostile, Action: Diff, Outputs: map[string]string{hostile: hostile}, Errors: []Problem{{Message: hostile, LogicalID: hostile}},
		Security: []SecurityChange{{LogicalID: hostile, Kind: hostile, Change: Added, Summary: hostile}},
		Resources: []Resource{{LogicalID: hostile, Type: hostile, Action: ActionUpdate, Reason: hostile, DataLoss: true,
			Changes: []Change{{Path: hostile, Before: hostile, After: map[string]any{hostile: 1}}}}},
	}
	for _, text := range []string{report.Text(), report.Markdown()} {
		assert.False(t, strings.ContainsAny(text, "\x1b\r\u009b\u202e"), text)
		assert.NotContains(t, text, "\n[link]")
		assert.NotContains(t, text, "\n```\n")
	}
	assert.Contains(t, report.Markdown(), "\n````diff\n")
}
