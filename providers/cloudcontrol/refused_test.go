package cloudcontrol_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
)

func TestAPatchRemovesWhatTheHandlerWouldRefuse(t *testing.T) {
	const features = `"Features":[{"Name":"EKS_RUNTIME_MONITORING","Status":"DISABLED"},{"Name":"RUNTIME_MONITORING","Status":"DISABLED"}]`
	for _, c := range []struct{ typeName, declared, live, removed string }{
		{"WAFv2::IPSet", ``, `"Description":""`, "/Description"},
		{"WAFv2::WebACL", ``, `"Description":"by hand"`, ""},
		{"Glue::Job", `"WorkerType":"G.1X"`, `"WorkerType":"G.1X","MaxCapacity":10,"AllocatedCapacity":10`, "/AllocatedCapacity /MaxCapacity"},
		{"Glue::Job", `"MaxCapacity":2`, `"WorkerType":"G.1X","NumberOfWorkers":2,"MaxCapacity":2,"AllocatedCapacity":2`, "/WorkerType /NumberOfWorkers /AllocatedCapacity"},
		{"Glue::Job", ``, `"MaxCapacity":10,"AllocatedCapacity":10`, "/AllocatedCapacity"},
		{"OpenSearchService::Domain", ``, `"AdvancedOptions":{"override_main_response_version":"false","a":"b"}`, "/AdvancedOptions/override_main_response_version"},
		{"GuardDuty::Detector", ``, `"DataSources":{"S3Logs":{"Enable":true}},` + features, "/DataSources /Features/0"},
		{"GuardDuty::Detector", `"DataSources":{"S3Logs":{"Enable":true}}`, `"DataSources":{"S3Logs":{"Enable":true}},` + features, "/Features"},
		{"VpcLattice::Rule", ``, `"Match":{"HttpMatch":{"HeaderMatches":[]}}`, "/Match/HttpMatch/HeaderMatches"},
		{"ImageBuilder::DistributionConfiguration", ``, `"Distributions":[{"Region":"r","AmiDistributionConfiguration":{"TargetAccountIds":[]}}]`,
			"/Distributions/0/AmiDistributionConfiguration/TargetAccountIds"},
		{"ImageBuilder::InfrastructureConfiguration", ``, `"ResourceTags":{}`, "/ResourceTags"},
		{"Lambda::EventSourceMapping", ``, `"DestinationConfig":{"OnFailure":{}}`, "/DestinationConfig/OnFailure"},
		{"CloudFront::Distribution", ``, `"DistributionConfig":{"ViewerCertificate":{"CloudFrontDefaultCertificate":true,"SslSupportMethod":"vip"}}`, "/DistributionConfig/ViewerCertificate"},
		{"CloudFront::Distribution", ``, `"DistributionConfig":{"ViewerCertificate":{"AcmCertificateArn":"c","SslSupportMethod":"vip"}}`, ""},
		{"ElasticLoadBalancingV2::ListenerRule", ``, `"Conditions":[{"Values":["/"]},{"Values":["/"],"PathPatternConfig":{"Values":["/"]}}]`, "/Conditions/1/Values"},
		{"DataSync::Task", ``, `"Schedule":{}`, "/Schedule"},
	} {
		onBench(t, func(b *bench) {
			record := &providers.Record{PhysicalID: "it", Properties: b.parse("{" + c.declared + "}")}
			req := b.request(providers.Update, "AWS::"+c.typeName, record, "{"+c.declared+"}")
			req.Desired["Changed"] = "yes"
			b.readNext("{" + c.live + "}")
			var ops []struct{ Op, Path string }
			require.NoError(b, json.Unmarshal([]byte(b.parse(string(b.prepared(req).Memo))["document"].(string)), &ops))
			var removed []string
			for _, op := range ops {
				if op.Op == "remove" {
					removed = append(removed, op.Path)
				}
			}
			assert.Equal(b, c.removed, strings.Join(removed, " "), c.typeName)
		})
	}
}
