package plan

import (
	"slices"

	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/template"
)

// This file holds what AWS's resources need of each other and templates do not say.

const functionType = "AWS::Lambda::Function"

// egress reports whether a type gives a subnet its way out.
func egress(typeName string) bool {
	switch typeName {
	case "AWS::EC2::Route", "AWS::EC2::SubnetRouteTableAssociation", "AWS::EC2::NatGateway":
		return true
	}
	return false
}

// goesBefore reports whether a resource must be deleted before any resource of another type in its stack.
func goesBefore(first *state.Record, thenType string) bool {
	inVPC := first.Type == functionType && first.Properties["VpcConfig"] != nil
	switch {
	case thenType == "AWS::EC2::VPCGatewayAttachment":
		// A gateway cannot be detached while its VPC has a public address mapped.
		switch first.Type {
		case "AWS::EC2::Route", "AWS::EC2::NatGateway", "AWS::EC2::EIP", "AWS::EC2::EIPAssociation", "AWS::EC2::Instance",
			"AWS::ElasticLoadBalancingV2::LoadBalancer", "AWS::ElasticLoadBalancing::LoadBalancer",
			"AWS::AutoScaling::AutoScalingGroup", "AWS::ECS::Service", "AWS::RDS::DBInstance":
			return true
		}
		return route.Custom(first.Type)
	case thenType == "AWS::IAM::Policy":
		// A handler needs its rights to answer a Delete, and Lambda releases a function's network interfaces
		// with the function's role.
		return route.Custom(first.Type) || inVPC
	case thenType == "AWS::EC2::Subnet", thenType == "AWS::EC2::SecurityGroup":
		return inVPC
	}
	return route.Custom(first.Type) && (egress(thenType) || thenType == "AWS::EC2::VPCEndpoint")
}

// DiesWith reports whether deleting a resource of the parent type also removes a child that refers to it.
func DiesWith(child, parent string) bool {
	var parents []string
	switch child {
	case "AWS::Lambda::Permission", "AWS::Lambda::Url", "AWS::Lambda::Version", "AWS::Lambda::Alias", "AWS::Lambda::EventInvokeConfig":
		parents = []string{functionType, "AWS::Lambda::Alias", "AWS::Lambda::Version"}
	case "AWS::S3::BucketPolicy":
		parents = []string{"AWS::S3::Bucket"}
	case "AWS::SQS::QueuePolicy", "AWS::SQS::QueueInlinePolicy":
		parents = []string{"AWS::SQS::Queue"}
	case "AWS::SNS::TopicPolicy", "AWS::SNS::TopicInlinePolicy", "AWS::SNS::Subscription":
		parents = []string{"AWS::SNS::Topic"}
	case "AWS::IAM::Policy", "AWS::IAM::RolePolicy", "AWS::IAM::UserPolicy", "AWS::IAM::GroupPolicy", "AWS::IAM::AccessKey", "AWS::IAM::UserToGroupAddition":
		parents = []string{"AWS::IAM::Role", "AWS::IAM::User", "AWS::IAM::Group"}
	case "AWS::Logs::LogStream", "AWS::Logs::MetricFilter", "AWS::Logs::SubscriptionFilter":
		parents = []string{"AWS::Logs::LogGroup"}
	case "AWS::Kinesis::StreamConsumer":
		parents = []string{"AWS::Kinesis::Stream"}
	case "AWS::SecretsManager::ResourcePolicy", "AWS::SecretsManager::RotationSchedule", "AWS::SecretsManager::SecretTargetAttachment":
		parents = []string{"AWS::SecretsManager::Secret"}
	case "AWS::Events::EventBusPolicy":
		parents = []string{"AWS::Events::EventBus"}
	}
	return slices.Contains(parents, parent)
}

// WithFateOfParents returns a step's prior record, marked for rebuilding if something that it dies with was
// made again. Its own properties may not show that, since a fixed name comes back the same.
func WithFateOfParents(step *Step, remade func(address string) (typeName string)) *state.Record {
	if step.Prior == nil || !slices.ContainsFunc(step.Resource.Reads, func(read string) bool { return DiesWith(step.Prior.Type, remade(read)) }) {
		return step.Prior
	}
	prior := step.Prior.Copy()
	prior.Rebuild = true
	return prior
}

// applyNeeds gives what each resource waits for when it is created or updated. CDK makes a function in a VPC
// wait for the VPC's routes, and so for a NAT gateway, although only calling the function needs them. Unless
// keep is set, that wait moves from the function to whatever needs it.
func applyNeeds(resources []*template.Resource, keep bool) map[string][]string {
	needs, moved, types := make(map[string][]string, len(resources)), map[string][]string{}, make(map[string]string, len(resources))
	for _, resource := range resources {
		types[resource.Address] = resource.Type
		mayMove := !keep && resource.Type == functionType && resource.Properties["VpcConfig"] != nil
		for _, need := range resource.Needs {
			if mayMove && egress(types[need]) && !slices.Contains(resource.Reads, need) {
				moved[resource.Address] = append(moved[resource.Address], need)
			} else {
				needs[resource.Address] = append(append(needs[resource.Address], need), moved[need]...)
			}
		}
	}
	return needs
}
