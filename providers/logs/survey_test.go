package logs_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/logs"
)

func TestTheChecksBeforeADestroyShareOneListing(t *testing.T) {
	group := func(name string, protected bool) types.LogGroup {
		return types.LogGroup{LogGroupName: &name, DeletionProtectionEnabled: &protected}
	}
	script := conformance.NewScript(t).Reply(
		&sdk.DescribeLogGroupsOutput{LogGroups: []types.LogGroup{group("/app/Shop-a", false), group("/app/Shop-b", true)}},
		&sdk.DescribeLogGroupsOutput{LogGroups: []types.LogGroup{group("/app/Shop-unlisted", true)}},
	)
	d, ctx := script.Account().Drive(t, logs.Types(), "AWS::Logs::LogGroup"), providers.WithSurvey(t.Context())
	var found []int
	for _, name := range []string{"/app/Shop-a", "/app/Shop-b", "/app/Shop-unlisted"} {
		req := d.Request(providers.Delete, nil, &providers.Record{PhysicalID: name})
		req.Stack = "Shop"
		obstacles, err := d.Provider.(providers.DeleteChecker).Obstacles(ctx, req)
		require.NoError(t, err)
		found = append(found, len(obstacles))
	}
	assert.Equal(t, []int{0, 1, 1}, found)
	assert.Equal(t, "/app/Shop-", *conformance.Sent[sdk.DescribeLogGroupsInput](script)[0].LogGroupNamePrefix)
}
