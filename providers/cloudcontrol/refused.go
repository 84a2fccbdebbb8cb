package cloudcontrol

import (
	"slices"
	"strings"

	"updraft/schema"
)

// refusal is a value that a type's read gives and its update refuses. Cloud Control sends the handler all that it has
// read, so such a value fails every patch unless the patch removes it.
type refusal struct {
	// path is dotted, and skips list indexes.
	path string
	// applies judges the value, beside the others of its object in the account and in the template.
	applies func(value any, live, declared object) bool
}

// refusalsOf lists what no schema tells. It comes from the failures that go-to-k/cdk-real-drift and CloudFormation's
// coverage roadmap record, and for listener rules, DataSync and infrastructure configurations from the services' API models.
func refusalsOf(typeName string) []refusal {
	switch strings.TrimPrefix(typeName, "AWS::") {
	case "WAFv2::WebACL", "WAFv2::IPSet", "WAFv2::RuleGroup", "WAFv2::RegexPatternSet":
		return []refusal{{"Description", isBlank}}
	case "Glue::Job":
		return []refusal{
			{"WorkerType", besideDeclared("MaxCapacity", "AllocatedCapacity")}, {"NumberOfWorkers", besideDeclared("MaxCapacity", "AllocatedCapacity")},
			{"AllocatedCapacity", beside("WorkerType", "MaxCapacity")}, {"MaxCapacity", beside("WorkerType", "AllocatedCapacity")},
		}
	case "OpenSearchService::Domain":
		return []refusal{{"AdvancedOptions.override_main_response_version", func(any, object, object) bool { return true }}}
	case "GuardDuty::Detector":
		return []refusal{{"Features", besideDeclared("DataSources")}, {"DataSources", beside("Features")}}
	case "VpcLattice::Rule":
		return []refusal{{"Match.HttpMatch.HeaderMatches", isBlank}}
	case "ImageBuilder::DistributionConfiguration":
		return []refusal{
			{"Distributions.AmiDistributionConfiguration.TargetAccountIds", isBlank},
			{"Distributions.FastLaunchConfigurations", isBlank}, {"Distributions.LaunchTemplateConfigurations", isBlank},
		}
	case "ImageBuilder::InfrastructureConfiguration":
		return []refusal{{"ResourceTags", isBlank}}
	case "Lambda::EventSourceMapping", "Lambda::EventInvokeConfig":
		return []refusal{{"DestinationConfig.OnFailure", isBlank}, {"DestinationConfig.OnSuccess", isBlank}}
	case "CloudFront::Distribution":
		return []refusal{
			{"DistributionConfig.ViewerCertificate", func(value any, _, _ object) bool { return asObject(value)["CloudFrontDefaultCertificate"] == true }},
			{"DistributionConfig.ViewerCertificate.SslSupportMethod", func(_ any, live, _ object) bool { return live["CloudFrontDefaultCertificate"] == true }},
		}
	case "ElasticLoadBalancingV2::ListenerRule":
		return []refusal{{"Conditions.Values", isBlank}, {"Conditions.Values", beside("HostHeaderConfig", "PathPatternConfig")}}
	case "DataSync::Task":
		return []refusal{{"Schedule", isBlank}}
	}
	return nil
}

func isBlank(value any, _, _ object) bool {
	items, isList := value.([]any)
	fields, isObject := value.(object)
	return value == "" || isList && len(items) == 0 || isObject && len(fields) == 0
}

func beside(keys ...string) func(any, object, object) bool {
	return func(_ any, live, declared object) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return live[key] != nil || declared[key] != nil })
	}
}

func besideDeclared(keys ...string) func(any, object, object) bool {
	return func(value any, _, declared object) bool { return beside(keys...)(value, nil, declared) }
}

// dropRefused removes, from live too, the refused values that the template does not declare.
func (d *patcher) dropRefused(desired, live object) {
	root := location{shape: d.t.Root}
	for _, r := range refusalsOf(d.t.Name) {
		if !schema.Covers(d.protected, r.path) {
			d.dropAt(root, strings.Split(r.path, "."), r, desired, live)
		}
	}
	if d.t.Name == "AWS::GuardDuty::Detector" {
		d.dropRivalFeature(root.key("Features"), desired, live)
	}
}

func (d *patcher) dropAt(at location, path []string, r refusal, desired, live any) {
	// Which declared item an item is cannot be told. A list that the template changes is written whole afterwards.
	items, _ := live.([]any)
	for i, item := range items {
		d.dropAt(at.index(i), path, r, nil, item)
	}
	key, fields, declared := path[0], asObject(live), asObject(desired)
	switch {
	case fields[key] == nil:
	case len(path) > 1:
		d.dropAt(at.key(key), path[1:], r, declared[key], fields[key])
	case declared[key] == nil && r.applies(fields[key], fields, declared):
		d.ops = append(d.ops, patchOp{Op: "remove", Path: at.key(key).pointer})
		delete(fields, key)
	}
}

// dropRivalFeature leaves one of the two kinds of runtime monitoring that a detector's read lists: the declared one,
// else the one that is on, else the newer.
func (d *patcher) dropRivalFeature(at location, desired, live object) {
	find := func(model object, name string) int {
		features, _ := model["Features"].([]any)
		return slices.IndexFunc(features, func(feature any) bool { return asObject(feature)["Name"] == name })
	}
	const older, newer = "EKS_RUNTIME_MONITORING", "RUNTIME_MONITORING"
	features, _ := live["Features"].([]any)
	surplus := find(live, older)
	if surplus < 0 || find(live, newer) < 0 {
		return
	}
	if find(desired, newer) < 0 && (find(desired, older) >= 0 || asObject(features[surplus])["Status"] == "ENABLED") {
		surplus = find(live, newer)
	}
	d.ops = append(d.ops, patchOp{Op: "remove", Path: at.index(surplus).pointer})
	live["Features"] = slices.Delete(features, surplus, surplus+1)
}
