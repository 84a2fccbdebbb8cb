package ecs

import (
	"cmp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type clusterProperties struct {
	ClusterName string
	// The account decides the settings of a cluster that declares none.
	ClusterSettings                 []struct{ Name, Value string } `cfn:",computed" by:"Name" sdk:"Settings"`
	CapacityProviders               []string                       `cfn:",unordered"`
	DefaultCapacityProviderStrategy []strategyItem                 `by:"CapacityProvider"`
	Configuration                   *struct{ ExecuteCommandConfiguration *commandConfiguration }
	Tags                            kit.Tags
}

type commandConfiguration struct {
	Logging          string `default:"DEFAULT"`
	KMSKeyID         string `cfn:"KmsKeyId"`
	LogConfiguration *struct {
		CloudWatchLogGroupName, S3BucketName, S3KeyPrefix string
		CloudWatchEncryptionEnabled, S3EncryptionEnabled  *bool
	}
}

type clusterCall = kit.Call[*ecs.Client, clusterProperties]

func cluster() kit.Type[*ecs.Client, clusterProperties] {
	return kit.Type[*ecs.Client, clusterProperties]{
		Facts: kit.Facts{
			Creation: kit.Adopts,
			Name:     &kit.Name{Property: "ClusterName", Max: 255},
			Poll:     kit.Poll{Every: 2 * time.Second},
			Errors:   map[string]providers.Class{"UpdateInProgressException": providers.Transient},
			ByDesign: map[string]string{"ServiceConnectDefaults": "ECS makes a Cloud Map namespace for it, in the background."},
		},
		Describe: func(c *clusterCall) { c.Attr("Arn", clusterARN(c.Operation)) },
		Create: func(c *clusterCall) error {
			out, err := c.Client.CreateCluster(c.Ctx, kit.To[*ecs.CreateClusterInput](c.Props))
			if err == nil {
				settleIfReady(c, out.Cluster)
			}
			return err
		},
		Read:   readCluster,
		Delete: deleteCluster,
		Status: func(c *clusterCall) (kit.Status, error) {
			live, err := describeCluster(c)
			if err != nil {
				return 0, err
			}
			if aws.ToString(live.Status) == "FAILED" || aws.ToString(live.AttachmentsStatus) == "UPDATE_FAILED" && c.Changed("CapacityProviders") {
				return 0, kit.Failf("ECS could not set up its capacity providers")
			}
			return clusterStatus(live), nil
		},
		Settings: []kit.Setting[*ecs.Client, clusterProperties]{
			{On: []string{"ClusterSettings"}, InCreate: true, Put: putClusterSettings},
			{On: []string{"Configuration"}, InCreate: true, Put: putConfiguration},
			{On: []string{"CapacityProviders", "DefaultCapacityProviderStrategy"}, InCreate: true, Put: putCapacity, Wait: true},
		},
		Tagging: tagging[clusterProperties](clusterARN),
	}
}

func clusterARN(o *kit.Operation) string { return o.ARN("ecs", "cluster/"+o.ID) }

func describeCluster(c *clusterCall) (*types.Cluster, error) {
	out, err := c.Client.DescribeClusters(c.Ctx, &ecs.DescribeClustersInput{Clusters: []string{c.ID}, Include: []types.ClusterField{
		types.ClusterFieldTags, types.ClusterFieldSettings, types.ClusterFieldConfigurations, types.ClusterFieldAttachments,
	}})
	if err != nil {
		return nil, err
	}
	if len(out.Clusters) == 0 || aws.ToString(out.Clusters[0].Status) == inactive {
		return nil, absence(out.Failures)
	}
	return &out.Clusters[0], nil
}

func clusterStatus(live *types.Cluster) kit.Status {
	switch status := aws.ToString(live.Status); {
	case status == "DEPROVISIONING":
		return kit.Deleting
	case status == "PROVISIONING", aws.ToString(live.AttachmentsStatus) == "UPDATE_IN_PROGRESS":
		return kit.Busy
	}
	return kit.Ready
}

func settleIfReady(c *clusterCall, live *types.Cluster) {
	if live != nil && aws.ToString(live.Status) == "ACTIVE" && clusterStatus(live) == kit.Ready {
		c.Settled()
	}
}

func readCluster(c *clusterCall) (*clusterProperties, error) {
	live, err := describeCluster(c)
	if err != nil {
		return nil, err
	}
	p := kit.To[*clusterProperties](live)
	if c.MayHaveSibling("AWS::ECS::ClusterCapacityProviderAssociations") {
		p.CapacityProviders, p.DefaultCapacityProviderStrategy = c.Props.CapacityProviders, c.Props.DefaultCapacityProviderStrategy
	}
	return p, nil
}

func deleteCluster(c *clusterCall) error {
	out, err := c.Client.DeleteCluster(c.Ctx, &ecs.DeleteClusterInput{Cluster: &c.ID})
	if err == nil && out.Cluster != nil && aws.ToString(out.Cluster.Status) == inactive {
		c.Settled()
	}
	// The tasks of a deleted service, and the instances of a deleted group, take minutes to leave.
	return kit.Patiently(err, "ClusterContainsServicesException", "ClusterContainsTasksException",
		"ClusterContainsContainerInstancesException", "ClusterContainsCapacityProviderException", "UpdateInProgressException")
}

func putClusterSettings(c *clusterCall) error {
	settings := kit.To[[]types.ClusterSetting](c.Props.ClusterSettings)
	if len(settings) == 0 {
		out, err := c.Client.ListAccountSettings(c.Ctx, &ecs.ListAccountSettingsInput{Name: types.SettingNameContainerInsights, EffectiveSettings: true})
		if err != nil {
			return err
		}
		settings = []types.ClusterSetting{{Name: types.ClusterSettingNameContainerInsights, Value: new("disabled")}}
		for _, standard := range out.Settings {
			settings[0].Value = cmp.Or(standard.Value, settings[0].Value)
		}
	}
	return kit.Err(c.Client.UpdateCluster(c.Ctx, &ecs.UpdateClusterInput{Cluster: &c.ID, Settings: settings}))
}

// putConfiguration carries over the storage keys, which the same structure holds.
func putConfiguration(c *clusterCall) error {
	live, err := describeCluster(c)
	if err != nil {
		return err
	}
	wanted := kit.To[types.ClusterConfiguration](c.Props.Configuration)
	wanted.ExecuteCommandConfiguration = cmp.Or(wanted.ExecuteCommandConfiguration, &types.ExecuteCommandConfiguration{Logging: types.ExecuteCommandLoggingDefault})
	wanted.ManagedStorageConfiguration = kit.Or(live.Configuration, types.ClusterConfiguration{}).ManagedStorageConfiguration
	return kit.Err(c.Client.UpdateCluster(c.Ctx, &ecs.UpdateClusterInput{Cluster: &c.ID, Configuration: &wanted}))
}

// putCapacity has to send both lists. One that the template never declared is sent as it is in the account.
func putCapacity(c *clusterCall) error {
	live, err := describeCluster(c)
	if err != nil {
		return err
	}
	if c.Changed("CapacityProviders") || c.Declares("CapacityProviders") {
		live.CapacityProviders = c.Props.CapacityProviders
	}
	if c.Changed("DefaultCapacityProviderStrategy") || c.Declares("DefaultCapacityProviderStrategy") {
		live.DefaultCapacityProviderStrategy = kit.To[[]types.CapacityProviderStrategyItem](c.Props.DefaultCapacityProviderStrategy)
	}
	out, err := c.Client.PutClusterCapacityProviders(c.Ctx, &ecs.PutClusterCapacityProvidersInput{
		Cluster: &c.ID, CapacityProviders: emptied(live.CapacityProviders), DefaultCapacityProviderStrategy: emptied(live.DefaultCapacityProviderStrategy),
	})
	if err == nil {
		settleIfReady(c, out.Cluster)
	}
	return err
}
