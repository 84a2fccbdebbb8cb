package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"updraft/engine/value"
)

// recording is one case: templates, and what CloudFormation did with them. What it leaves out is unknown.
type recording struct {
	name string
	// before is nil unless the case is an update.
	before, template []byte

	Parameters       value.Map `json:"parameters"`
	ParametersBefore value.Map `json:"parameters_before"`

	Outputs       value.Map `json:"outputs"`
	OutputsEnv    value.Map `json:"outputs_env"`
	AbsentOutputs []string  `json:"absent_outputs"`
	Exports       value.Map `json:"exports"`
	// Resources is nil if the case does not list them, and empty if there are none.
	Resources  []string             `json:"resources"`
	Properties map[string]value.Map `json:"properties"`
	Retained   []string             `json:"retained_after_delete"`

	Error      string `json:"error"`
	AWSMessage string `json:"aws_message"`

	CreatePlan []change `json:"create_plan"`
	UpdatePlan []change `json:"update_plan"`
	// Updated is what CloudFormation really updated, which its change set can understate.
	Updated []string `json:"updated_on_execute"`
}

// change is an entry of a change set.
type change struct {
	LogicalID   string    `json:"logical_id"`
	Action      string    `json:"action"`
	Replacement string    `json:"replacement"`
	After       value.Map `json:"after"`
}

// knownAfterApply stands in a change set for a value that it could not tell.
const knownAfterApply = "{{changeSet:KNOWN_AFTER_APPLY}}"

// readCases finds the cases at any depth, in the order of their paths.
func readCases(root string) ([]*recording, error) {
	var cases []*recording
	// The separator makes the walk follow a root that is a link.
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "case.json" {
			return err
		}
		c, err := readCase(filepath.Dir(path))
		if err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		c.name, err = filepath.Rel(root, filepath.Dir(path))
		cases = append(cases, c)
		return err
	})
	return cases, err
}

func readCase(folder string) (*recording, error) {
	data, err := os.ReadFile(filepath.Join(folder, "case.json"))
	if err != nil {
		return nil, err
	}
	c := &recording{}
	if err := json.Unmarshal(data, c); err != nil {
		return nil, err
	}
	if c.template, err = readTemplate(folder, "template"); err != nil {
		return nil, err
	}
	if c.before, err = readTemplate(folder, "before"); err != nil {
		return nil, err
	}
	if c.template == nil || c.before == nil && c.UpdatePlan != nil {
		return nil, errors.New("a case needs template.json or template.yaml beside it, and an update before.json or before.yaml too")
	}
	return c, nil
}

// readTemplate returns nil if there is none.
func readTemplate(folder, name string) ([]byte, error) {
	for _, ext := range []string{".json", ".yaml", ".yml"} {
		if data, err := os.ReadFile(filepath.Join(folder, name+ext)); !errors.Is(err, fs.ErrNotExist) {
			return data, err
		}
	}
	return nil, nil
}
