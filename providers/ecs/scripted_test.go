package ecs_test

import (
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/ecs"
	"updraft/providers/internal/conformance"
)

// These tests script what ECS documents and moto never does.

const serviceARN = "arn:aws:ecs:us-east-1:123456789012:service/main/web"

func changeService(t *testing.T, script *conformance.Script, op providers.Op, mode providers.WaitMode, before, after string) error {
	t.Helper()
	d := script.Account().Drive(t, ecs.Types(), "AWS::ECS::Service")
	req := d.Request(op, conformance.Properties(t, after), &providers.Record{PhysicalID: serviceARN + "|main", Properties: conformance.Properties(t, before)})
	req.Wait, req.Restoring = mode, true
	_, err := d.Do(req)
	return err
}

func described(service types.Service) *sdk.DescribeServicesOutput {
	return &sdk.DescribeServicesOutput{Services: []types.Service{service}}
}

func TestServiceUpdateSendsOnlyWhatChanged(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		sent          sdk.UpdateServiceInput
	}{
		"a scaled count stands": {
			`{"TaskDefinition":"web:1","DesiredCount":2}`, `{"TaskDefinition":"web:2","DesiredCount":2}`,
			sdk.UpdateServiceInput{TaskDefinition: new("web:2")},
		},
		"removed lists are emptied": {
			`{"LoadBalancers":[{"TargetGroupArn":"g"}],"PlacementStrategies":[{"Type":"random"}],"EnableExecuteCommand":true}`, `{}`,
			sdk.UpdateServiceInput{LoadBalancers: []types.LoadBalancer{}, PlacementStrategy: []types.PlacementStrategy{}, EnableExecuteCommand: new(false)},
		},
		"safeguards are turned off, and a daemon gets its own limits": {
			`{"SchedulingStrategy":"DAEMON","DeploymentConfiguration":{"MinimumHealthyPercent":50,"MaximumPercent":100,
				"DeploymentCircuitBreaker":{"Enable":true,"Rollback":true},"Alarms":{"AlarmNames":["a"],"Enable":true,"Rollback":true}}}`,
			`{"SchedulingStrategy":"DAEMON"}`,
			sdk.UpdateServiceInput{DeploymentConfiguration: &types.DeploymentConfiguration{
				MaximumPercent: new(int32(100)), MinimumHealthyPercent: new(int32(0)),
				DeploymentCircuitBreaker: &types.DeploymentCircuitBreaker{}, Alarms: &types.DeploymentAlarms{AlarmNames: []string{}},
			}},
		},
		"back to the launch type": {
			`{"CapacityProviderStrategy":[{"CapacityProvider":"FARGATE_SPOT"}]}`, `{"LaunchType":"FARGATE"}`,
			sdk.UpdateServiceInput{CapacityProviderStrategy: []types.CapacityProviderStrategyItem{}, ForceNewDeployment: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			script := conformance.NewScript(t).Reply(&sdk.UpdateServiceOutput{Service: &types.Service{}})
			require.NoError(t, changeService(t, script, providers.Update, providers.NoWait, c.before, c.after))
			c.sent.Cluster, c.sent.Service = new("main"), new(serviceARN)
			assert.Equal(t, &c.sent, conformance.Sent[sdk.UpdateServiceInput](script)[0])
		})
	}
}

func TestADeployKeepsRemovedSafeguards(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.UpdateServiceOutput{Service: &types.Service{}}, described(types.Service{}))
	d := script.Account().Drive(t, ecs.Types(), "AWS::ECS::Service")
	record := &providers.Record{PhysicalID: serviceARN + "|main", Properties: conformance.Properties(t,
		`{"DeploymentConfiguration":{"MinimumHealthyPercent":50,"DeploymentCircuitBreaker":{"Enable":true,"Rollback":true}}}`)}
	result := d.Apply(d.Request(providers.Update, conformance.Properties(t, `{"DeploymentConfiguration":{"MaximumPercent":150}}`), record))
	assert.Equal(t, &types.DeploymentConfiguration{MaximumPercent: new(int32(150))}, conformance.Sent[sdk.UpdateServiceInput](script)[0].DeploymentConfiguration)
	assert.Len(t, result.Warnings, 2)

	script.Reply(described(types.Service{ServiceArn: new(serviceARN), DeploymentConfiguration: &types.DeploymentConfiguration{
		MaximumPercent: new(int32(150)), MinimumHealthyPercent: new(int32(50)), DeploymentCircuitBreaker: &types.DeploymentCircuitBreaker{Enable: true, Rollback: true},
	}}))
	record.Properties["Cluster"] = "main"
	observed, err := d.Read(record)
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)
}

func TestAnotherLaunchTypeNeedsAReplacement(t *testing.T) {
	for _, before := range []string{`{}`, `{"LaunchType":"EC2"}`, `{"CapacityProviderStrategy":[{"CapacityProvider":"instances"}]}`} {
		err := changeService(t, conformance.NewScript(t), providers.Update, providers.WaitDefault, before, `{"LaunchType":"FARGATE"}`)
		assert.Equal(t, providers.NotUpdatable, providers.ClassOf(err), before)
	}
}

func TestAnUpdateFollowsTheDeployment(t *testing.T) {
	deployment := func(id, status string, state types.DeploymentRolloutState) types.Deployment {
		return types.Deployment{Id: &id, Status: &status, RolloutState: state, RolloutStateReason: new("tasks failed to start")}
	}
	rolling := types.Service{Deployments: []types.Deployment{deployment("new", "PRIMARY", "IN_PROGRESS"), deployment("old", "ACTIVE", "COMPLETED")}}
	for failure, last := range map[string][]types.Deployment{
		"":                      {deployment("new", "PRIMARY", "COMPLETED")},
		"tasks failed to start": {deployment("old", "PRIMARY", "IN_PROGRESS"), deployment("new", "ACTIVE", "FAILED")},
		"rolled back":           {deployment("old", "PRIMARY", "COMPLETED")},
	} {
		script := conformance.NewScript(t).Reply(&sdk.UpdateServiceOutput{Service: &rolling}, described(rolling), described(types.Service{Deployments: last}))
		err := changeService(t, script, providers.Update, providers.WaitDefault, `{"TaskDefinition":"web:1"}`, `{"TaskDefinition":"web:2"}`)
		if failure == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, failure)
		}
	}
}

func TestServiceDeleteWaitsWhileItDrains(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.DeleteServiceOutput{}, described(types.Service{Status: new("DRAINING")}), described(types.Service{Status: new("INACTIVE")}))
	require.NoError(t, changeService(t, script, providers.Delete, providers.NoWait, `{}`, `{}`))
}

func TestClusterDeleteIsPatientWithTasks(t *testing.T) {
	d := conformance.NewScript(t).Refuse("DeleteCluster", "ClusterContainsTasksException", "").Account().Drive(t, ecs.Types(), "AWS::ECS::Cluster")
	_, err := d.Provider.Delete(t.Context(), d.Request(providers.Delete, nil, &providers.Record{PhysicalID: "main"}))
	var failure *providers.Error
	require.ErrorAs(t, err, &failure)
	assert.True(t, failure.Patient)
}

func TestLostRevisionIsFoundBehindAnotherStacks(t *testing.T) {
	const prefix = "arn:aws:ecs:us-east-1:123456789012:task-definition/"
	script := conformance.NewScript(t)
	d := script.Account().Drive(t, ecs.Types(), "AWS::ECS::TaskDefinition")
	req := d.Request(providers.Create, conformance.Properties(t, `{"Family":"web","ContainerDefinitions":[{"Name":"a","Image":"b"}]}`), nil)
	revision := func(name, owner string) *sdk.DescribeTaskDefinitionOutput {
		return &sdk.DescribeTaskDefinitionOutput{
			TaskDefinition: &types.TaskDefinition{TaskDefinitionArn: new(prefix + name), Status: "ACTIVE", RegisteredAt: new(req.Started.Add(time.Second))},
			Tags:           []types.Tag{{Key: new(providers.OwnerTag), Value: &owner}},
		}
	}
	ours := revision("web:7", req.Owner)
	script.Reply(&sdk.ListTaskDefinitionsOutput{TaskDefinitionArns: []string{prefix + "web2:1", prefix + "web:8", prefix + "web:7"}}, revision("web:8", "another"), ours, ours, ours)
	assert.Equal(t, prefix+"web:7", d.Settle(*req).PhysicalID)
}

func TestRefusalsThatPassAreRetried(t *testing.T) {
	script := conformance.NewScript(t).
		Refuse("UpdateService", "InvalidParameterException", "Error retrieving security group information for [sg-1]: The security group 'sg-1' does not exist").
		Reply(&sdk.UpdateServiceOutput{Service: &types.Service{}})
	require.NoError(t, changeService(t, script, providers.Update, providers.NoWait, `{}`, `{"TaskDefinition":"web:2"}`))

	script.Refuse("RegisterTaskDefinition", "ClientException", "Too many concurrent attempts to create a new revision of the specified family.").
		Reply(&sdk.RegisterTaskDefinitionOutput{TaskDefinition: &types.TaskDefinition{TaskDefinitionArn: new("web:1")}})
	d := script.Account().Drive(t, ecs.Types(), "AWS::ECS::TaskDefinition")
	_, err := d.Do(d.Request(providers.Create, conformance.Properties(t, `{"ContainerDefinitions":[{"Name":"a","Image":"i"}]}`), nil))
	require.NoError(t, err)
}

func TestAContainersReorderedListsAreNoDrift(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.DescribeTaskDefinitionOutput{TaskDefinition: &types.TaskDefinition{
		TaskDefinitionArn: new("web:1"), Status: types.TaskDefinitionStatusActive,
		ContainerDefinitions: []types.ContainerDefinition{{
			Name: new("a"), Image: new("i"),
			PortMappings: []types.PortMapping{
				{ContainerPort: new(int32(443)), HostPort: new(int32(443)), Protocol: "tcp"},
				{ContainerPort: new(int32(80)), HostPort: new(int32(80)), Protocol: "tcp"},
			},
			VolumesFrom: []types.VolumeFrom{{SourceContainer: new("c")}, {SourceContainer: new("b")}},
		}},
	}})
	observed, err := script.Account().Drive(t, ecs.Types(), "AWS::ECS::TaskDefinition").Read(&providers.Record{
		PhysicalID: "web:1", Properties: conformance.Properties(t, `{"ContainerDefinitions":[{"Name":"a","Image":"i",
			"PortMappings":[{"ContainerPort":80,"HostPort":80},{"ContainerPort":443}],"VolumesFrom":[{"SourceContainer":"b"},{"SourceContainer":"c"}]}]}`),
	})
	require.NoError(t, err)
	assert.Empty(t, observed.Differences)
}
