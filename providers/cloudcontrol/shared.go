package cloudcontrol

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"updraft/providers"
	"updraft/providers/internal/sharedlist"
	"updraft/schema"
)

// keepForeign returns the desired value, with the items of a shared list that the template never declared. A handler
// would otherwise delete them.
func keepForeign(t *schema.Type, path string, s sides) any {
	live, _ := s.live.([]any)
	items, isList := s.desired.([]any)
	if !sharedlist.Is(t, path) || !isList && s.desired != nil {
		return s.desired
	}
	value := s.desired
	for _, item := range live {
		// A group allows all outbound traffic only until it declares a rule of its own.
		stock := path == "SecurityGroupEgress" && s.prior == nil && joined([]string{"IpProtocol", "CidrIp"}, asObject(item)) == "-1|0.0.0.0/0"
		if !stock && !sharedlist.Declares(t, path, s.desired, item) && !sharedlist.Declares(t, path, s.prior, item) && !sharedlist.Declares(t, path, s.attempted, item) {
			items = append(slices.Clip(items), item)
			value = items
		}
	}
	return value
}

func asObject(value any) object {
	fields, _ := value.(object)
	return fields
}

// dropSiblings takes out of live the items that sibling resources put in its shared lists.
func dropSiblings(t *schema.Type, declared, live object, siblings []providers.Record) {
	for property, value := range live {
		if items, ok := value.([]any); ok && sharedlist.Is(t, property) && property != t.TagProperty {
			live[property] = slices.DeleteFunc(items, func(item any) bool {
				return !sharedlist.Declares(t, property, declared[property], item) &&
					slices.ContainsFunc(siblings, func(sibling providers.Record) bool { return setBy(sibling, property, item) })
			})
		}
	}
}

// setBy reports whether an item is the sibling itself, or has the sibling's values wherever both have one.
func setBy(sibling providers.Record, property string, item any) bool {
	if schema.IsScalar(item) {
		return item == sibling.PhysicalID || item == sibling.Ref || item == sibling.Properties["GroupName"]
	}
	if name := sharedlist.ItemName(item); name != nil {
		return name == sharedlist.ItemName(sibling.Properties) || name == sibling.Ref
	}
	if property == "Targets" {
		// A service or a scaling group registers targets as it runs.
		return sibling.Type == "AWS::ECS::Service" || sibling.Type == "AWS::AutoScaling::AutoScalingGroup"
	}
	common := 0
	for key, value := range asObject(item) {
		if other := sibling.Properties[key]; other != nil && value != any("") && !reflect.DeepEqual(value, other) && fmt.Sprint(value) != fmt.Sprint(other) {
			return false
		} else if other != nil {
			common++
		}
	}
	return common > 1 && strings.HasSuffix(sibling.Type, "::"+property)
}
