package iam

import (
	"slices"

	"updraft/providers/internal/kit"
)

// inlinePolicy is an item of the Policies of a role, user or group.
type inlinePolicy struct {
	PolicyName     string       `cfn:",required"`
	PolicyDocument kit.Document `cfn:",required"`
}

func policiesByName(policies []inlinePolicy) map[string]kit.Document {
	documents := make(map[string]kit.Document, len(policies))
	for _, policy := range policies {
		documents[policy.PolicyName] = policy.PolicyDocument
	}
	return documents
}

// siblingPolicies returns the names of the inline policies, and the ARNs of the managed ones, that other
// resources of the stack put on this one. kind is "Role", "User" or "Group".
func siblingPolicies(o *kit.Operation, kind string) (inline, managed []string) {
	for _, sibling := range o.Request.Siblings {
		targets, _ := sibling.Properties[kind+"s"].([]any)
		if !slices.Contains(targets, any(o.ID)) && sibling.Properties[kind+"Name"] != o.ID {
			continue
		}
		switch sibling.Type {
		case "AWS::IAM::Policy", "AWS::IAM::" + kind + "Policy":
			inline = append(inline, kit.Decode[inlinePolicy](sibling.Properties).PolicyName)
		case "AWS::IAM::ManagedPolicy":
			managed = append(managed, sibling.PhysicalID)
		}
	}
	return inline, managed
}
