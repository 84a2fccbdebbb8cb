package run

import (
	"context"
	"encoding/json"
	"strings"

	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/events"
	"updraft/schema"
)

// resourceToImport is an item of CloudFormation's --resources-to-import file.
type resourceToImport struct {
	ResourceType       string
	LogicalResourceID  string `json:"LogicalResourceId"`
	ResourceIdentifier map[string]string
}

// writeImportFile lists the forgotten resources for CloudFormation, and warns of those that it cannot take.
func (c *call) writeImportFile(ctx context.Context, before state.Contents, report *events.Report) error {
	items := []resourceToImport{}
	for _, row := range report.Resources {
		record := before.Resources[row.LogicalID]
		if row.Action != events.ActionRetain || record.Type == route.MetadataType {
			continue
		}
		facts, parts := schema.Lookup(record.Type), []string{record.PhysicalID}
		if facts != nil && len(facts.Identifier) > 1 {
			parts = strings.Split(record.PhysicalID, "|")
		}
		why := ""
		switch {
		case strings.Contains(row.LogicalID, "/") || record.Type == route.StackType:
			why = "nested stacks are not CloudFormation stacks here, and one import file cannot make them"
		case facts == nil || !facts.Provisionable || route.Custom(record.Type) || len(parts) != len(facts.Identifier):
			why = "CloudFormation cannot import a " + record.Type
		case record.Missing:
			why = "it was deleted outside the stack"
		case record.Hidden != nil:
			why = "its identifier holds a NoEcho value"
		}
		if why != "" {
			report.Warnings = append(report.Warnings, events.Problem{Code: events.CodeNotInImportFile, LogicalID: row.LogicalID, Message: "it is left out of the import file: " + why})
			continue
		}
		item := resourceToImport{ResourceType: record.Type, LogicalResourceID: row.LogicalID, ResourceIdentifier: map[string]string{}}
		for i, name := range facts.Identifier {
			item.ResourceIdentifier[strings.ReplaceAll(name, ".", "/")] = parts[i]
		}
		items = append(items, item)
	}
	body, err := json.MarshalIndent(items, "", "  ")
	if err != nil {
		return err
	}
	key := "reports/" + c.Stack + "/resources-to-import.json"
	report.Notes = append(report.Notes, problem(events.CodeImportFile, "CloudFormation's resources-to-import file is s3://%s/%s", c.Settings.Bucket, key))
	return c.Uploads.Put(ctx, key, append(body, '\n'))
}
