package stepfunctions

import (
	"encoding/json"
	"errors"

	"go.yaml.in/yaml/v4"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/s3file"
)

// definitionToSend fetches the definition if it is in S3. As in CloudFormation's handler, substitutions are made in the
// file's text, which is then read as JSON, or else as YAML.
func definitionToSend(c *machineCall) (string, error) {
	p := *c.Props
	if p.DefinitionS3Location == nil {
		return p.definition()
	}
	file := s3file.File{Location: *p.DefinitionS3Location, Property: "DefinitionS3Location", Megabytes: 1}
	var err error
	if p.DefinitionString, err = file.Text(c.Operation); err != nil {
		return "", err
	}
	text, err := p.definition()
	if err == nil {
		text, err = asJSON(text)
	}
	if err != nil {
		return "", kit.Failf("%s: %w", file, err)
	}
	return text, nil
}

func asJSON(text string) (string, error) {
	if json.Valid([]byte(text)) {
		return text, nil
	}
	var root yaml.Node
	var definition map[string]any
	err := yaml.Unmarshal([]byte(text), &root)
	if err == nil && !root.IsZero() {
		keepText(&root)
		err = root.Decode(&definition)
	}
	switch {
	case err != nil:
		return "", errors.New("it is no definition in JSON or YAML: " + err.Error())
	case definition == nil:
		return "", errors.New("it is empty")
	}
	return string(kit.DocumentOf(definition)), nil
}

// keepText makes a string of each key, and of each scalar that JSON has no other type for, such as a date or an
// account's id with a leading zero.
func keepText(n *yaml.Node) {
	for index, child := range n.Content {
		tag := child.ShortTag()
		isKey := n.Kind == yaml.MappingNode && index%2 == 0 && tag != "!!merge"
		isNumber := tag == "!!int" || tag == "!!float"
		if child.Kind == yaml.ScalarNode && (isKey || tag == "!!timestamp" || isNumber && !json.Valid([]byte(child.Value))) {
			child.Tag = "!!str"
		}
		keepText(child)
	}
}
