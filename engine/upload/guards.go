package upload

import (
	"slices"
	"strings"

	"updraft/engine/internal/stackpolicy"
	"updraft/engine/template"
	"updraft/events"
)

// AsksForDryRun reports whether an upload has the option dry-run, whatever else may be wrong with it.
func AsksForDryRun(body []byte, metadata map[string]string) bool {
	given := events.MetadataOptions(metadata)["dry-run"]
	if !IsArchive(body) {
		root, _ := template.Read(body) // what cannot be read has no options
		if options := root.Get("options"); options != nil {
			for _, entry := range options.Entries {
				if values, _ := scalars(entry.Value); strings.EqualFold(entry.Key, "dry-run") {
					given = append(given, values...)
				}
			}
		}
	}
	return slices.ContainsFunc(given, func(text string) bool {
		on, err := events.ParseBool(strings.TrimSpace(text))
		return on || err != nil
	})
}

// stackPolicy takes the document as a map, or as its text.
func (p *parser) stackPolicy(entry template.Entry) {
	document, err := []byte(entry.Value.Text), error(nil)
	if entry.Value.Kind != template.StringNode {
		document, err = entry.Value.MarshalJSON()
	}
	if err == nil {
		p.StackPolicy, err = stackpolicy.Check(document)
	}
	if err != nil {
		p.fail(events.CodeInvalidDeploymentFile, entry.Line, "The key stack-policy must hold a stack policy itself, or {} for none: %v.", err)
	}
}
