package behaviour

import (
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEveryRowHasASourceAndSlowIsNeverKinder(t *testing.T) {
	for _, row := range table() {
		name := row.Service + " " + row.Calls
		assert.NotEmpty(t, row.Source, name)
		assert.LessOrEqual(t, row.Slow.Rate, row.Typical.Rate, name)
		assert.LessOrEqual(t, row.Slow.Burst, row.Typical.Burst, name)
		assert.GreaterOrEqual(t, row.Slow.Time, row.Typical.Time, name)
		assert.Equal(t, row.Effect == Throttles, row.Slow.Rate > 0 && row.Slow.Burst > 0, name)
		for pattern := range strings.FieldsSeq(row.Calls + " " + row.Except) {
			_, err := path.Match(pattern, "")
			assert.NoError(t, err, name)
		}
	}
}

func TestACallDrawsOnEveryRateThatCoversIt(t *testing.T) {
	for call, want := range map[string][]string{
		"apigateway CreateDeployment": {"apigateway *", "apigateway CreateDeployment"},
		"lambda AddPermission":        {"lambda *"},
		"lambda GetFunction":          {"lambda GetFunction"},
		"lambda Invoke":               nil,
		"ec2 CreateNatGateway":        {"ec2 CreateNatGateway"},
		"ec2 DescribeNatGateways":     {"ec2 DescribeNatGateways"},
		"sqs CreateQueue":             nil,
	} {
		service, operation, _ := strings.Cut(call, " ")
		var buckets []string
		for _, fact := range Typical().All(Throttles, service, operation) {
			buckets = append(buckets, fact.Bucket(operation))
		}
		assert.Equal(t, want, buckets, call)
	}
}

func TestHandlerTimes(t *testing.T) {
	assert.Equal(t, 63*time.Second, Typical().HandlerTime("AWS::SQS::Queue", true))
	assert.Equal(t, 2*time.Second, Typical().HandlerTime("AWS::SQS::Queue", false))
	assert.Equal(t, 10*time.Second, Slow().HandlerTime("AWS::Athena::WorkGroup", true))
	assert.Zero(t, Account{}.HandlerTime("AWS::SQS::Queue", true))
}
