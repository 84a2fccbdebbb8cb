// Package sharedlist knows the list properties to which other resources add items, on either route.
package sharedlist

import (
	"slices"
	"strings"

	"updraft/providers"
	"updraft/providers/compare"
	"updraft/schema"
)

// Is reports whether other resources, or other tools, add items to a top-level list.
func Is(t *schema.Type, property string) bool {
	switch strings.TrimPrefix(t.Name, "AWS::") + "." + property {
	case "IAM::Role.Policies", "IAM::User.Policies", "IAM::Group.Policies", "IAM::User.Groups",
		"IAM::Role.ManagedPolicyArns", "IAM::User.ManagedPolicyArns", "IAM::Group.ManagedPolicyArns",
		"IAM::ManagedPolicy.Roles", "IAM::ManagedPolicy.Users", "IAM::ManagedPolicy.Groups",
		"EC2::SecurityGroup.SecurityGroupIngress", "EC2::SecurityGroup.SecurityGroupEgress", "SNS::Topic.Subscription",
		"ElasticLoadBalancingV2::TargetGroup.Targets", "AutoScaling::AutoScalingGroup.LifecycleHookSpecificationList":
		return true
	}
	return property == t.TagProperty
}

// ItemName returns what names an item within its list, or nil.
func ItemName(item any) any {
	fields, _ := item.(map[string]any)
	for _, key := range []string{"Key", "TagKey", "PolicyName", "LifecycleHookName"} {
		switch name := fields[key].(type) {
		case nil, map[string]any, []any:
		default:
			return name
		}
	}
	return nil
}

// Declares reports whether a declared list has an item of the account's list.
func Declares(t *schema.Type, property string, list, item any) bool {
	items, _ := list.([]any)
	return slices.ContainsFunc(items, func(declared any) bool {
		if name := ItemName(item); name != nil {
			return name == ItemName(declared)
		}
		return len(compare.Declared(t, providers.Properties{property: []any{declared}}, providers.Properties{property: []any{item}})) == 0
	})
}

// KeepDeclared takes out of live's shared lists, but for its tags, every item that is not declared. It is for a read
// that does not know the resource's siblings, any of which may have put the item there.
func KeepDeclared(t *schema.Type, declared, live providers.Properties) {
	for property, value := range live {
		if items, ok := value.([]any); ok && Is(t, property) && property != t.TagProperty {
			items = slices.DeleteFunc(slices.Clone(items), func(item any) bool { return !Declares(t, property, declared[property], item) })
			if live[property] = items; len(items) == 0 {
				delete(live, property)
			}
		}
	}
}
