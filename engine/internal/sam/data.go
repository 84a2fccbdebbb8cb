package sam

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"path"
	"strings"
	"sync"
)

// The tables that SAM publishes. data/NOTICE says where they come from. They are parsed on first use, and never changed.
var (
	//go:embed data/policy_templates.json
	policyTemplateData []byte
	//go:embed data/connector_profiles.json
	connectorProfileData []byte
	//go:embed data/managed_policies.txt
	managedPolicyData string

	policyTemplates = sync.OnceValue(func() map[string]policyTemplate { return parseTable[policyTemplate](policyTemplateData) })
	// connectorProfiles is keyed by the types of the source and the destination, with a space between them.
	connectorProfiles = sync.OnceValue(func() map[string]connectorProfile { return parseTable[connectorProfile](connectorProfileData) })
	// managedPolicies has the ARNs of AWS's policies, by partition and name.
	managedPolicies = sync.OnceValue(func() map[[2]string]string {
		arns := map[[2]string]string{}
		for line := range strings.Lines(managedPolicyData) {
			words := strings.Fields(line)
			for _, partition := range words[1:] {
				arns[[2]string{partition, path.Base(words[0])}] = managedPolicyARN(partition, words[0])
			}
		}
		return arns
	})
)

type policyTemplate struct {
	Parameters []string
	Definition object
}

type connectorProfile struct {
	// Type is the kind of policy that grants the access. SourcePolicy says that it belongs to the source.
	Type         string
	SourcePolicy bool
	// DependedBy names what must wait for the policy.
	DependedBy            string
	AccessCategories      map[string]object
	ValidAccessCategories [][]string
}

func parseTable[T any](data []byte) map[string]T {
	var table map[string]T
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&table); err != nil {
		panic("an embedded table of SAM is damaged: " + err.Error())
	}
	return table
}

func managedPolicyARN(partition, name string) string {
	return "arn:" + partition + ":iam::aws:policy/" + name
}
