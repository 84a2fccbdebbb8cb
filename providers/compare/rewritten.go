package compare

import (
	"fmt"
	"slices"
	"strings"
)

// rewritten reports whether actual is declared in the form that the service gives it, where the type's schema does not
// say so. Each path is from a read that was recorded on AWS, in go-to-k/cdk-real-drift.
func rewritten(typeName, property, declared, actual string) bool {
	switch strings.TrimPrefix(typeName, "AWS::") + " " + property {
	case "ApiGatewayV2::Api CorsConfiguration.AllowHeaders", "Batch::ComputeEnvironment Type", "Batch::JobDefinition Type",
		"DMS::Endpoint EndpointIdentifier", "DMS::Endpoint EndpointType", "EMRServerless::Application Type",
		"ElasticLoadBalancing::LoadBalancer Listeners.InstanceProtocol", "ElasticLoadBalancing::LoadBalancer Listeners.Protocol",
		"RDS::DBParameterGroup Family", "RDS::OptionGroup EngineName", "Redshift::Cluster ClusterIdentifier",
		"Redshift::ClusterParameterGroup ParameterGroupName", "SES::ConfigurationSetEventDestination EventDestination.MatchingEventTypes":
		return strings.EqualFold(declared, actual)
	case "CloudFront::PublicKey PublicKeyConfig.EncodedKey":
		return strings.TrimSpace(declared) == strings.TrimSpace(actual)
	case "EC2::KeyPair PublicKeyMaterial":
		// The key's comment becomes the pair's name.
		want, got := strings.Fields(declared), strings.Fields(actual)
		return len(want) > 1 && len(got) > 1 && slices.Equal(want[:2], got[:2])
	case "ECS::TaskSet PlatformVersion":
		return declared == "LATEST"
	case "ElastiCache::CacheCluster EngineVersion", "Neptune::DBCluster EngineVersion":
		return strings.HasPrefix(actual, declared+".") || strings.HasPrefix(declared, actual+".")
	case "Synthetics::Canary Schedule.Expression":
		return minutesOf(declared) > 0 && minutesOf(declared) == minutesOf(actual)
	}
	// WAF lowers these names, at whatever depth a rule has them.
	return strings.HasPrefix(typeName, "AWS::WAFv2::") && strings.EqualFold(declared, actual) &&
		(strings.HasSuffix(property, ".SingleHeader.Name") || strings.HasSuffix(property, ".SingleQueryArgument.Name"))
}

// minutesOf returns the period of a rate expression, or 0.
func minutesOf(expression string) int {
	var count int
	var unit string
	if _, err := fmt.Sscanf(expression, "rate(%d %s", &count, &unit); err != nil {
		return 0
	}
	return count * map[string]int{"minute": 1, "hour": 60}[strings.TrimRight(unit, "s)")]
}
