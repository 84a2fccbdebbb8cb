package route53

import (
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type zoneProperties struct {
	Name               string `cfn:",required"`
	HostedZoneConfig   *zoneConfig
	VPCs               []vpc `by:"VPCId"`
	QueryLoggingConfig *queryLogging
	HostedZoneTags     kit.Tags
}

type zoneConfig struct {
	Comment string
}

type vpc struct {
	VPCId     string `cfn:",required"`
	VPCRegion string `cfn:",required"`
}

type queryLogging struct {
	CloudWatchLogsLogGroupArn string `cfn:",required"`
}

type zoneCall = kit.Call[*route53.Client, zoneProperties]

func hostedZone() kit.Type[*route53.Client, zoneProperties] {
	return kit.Type[*route53.Client, zoneProperties]{
		Facts: kit.Facts{
			Creation: kit.Token, FindProves: true, Global: true,
			Poll:     kit.Poll{Every: 5 * time.Second, Optional: true},
			ByDesign: map[string]string{"HostedZoneFeatures": "accelerated recovery takes hours to turn on or off, and is left to Cloud Control"},
			// A log group's new resource policy takes some seconds to count, and a new VPC to be seen.
			Errors: map[string]providers.Class{"InsufficientCloudWatchLogsResourcePolicy": providers.Transient, "InvalidVPCId": providers.Transient},
		},
		Prepare: func(c *zoneCall) error {
			if !c.Creating() && (len(c.Old.VPCs) == 0) != (len(c.Props.VPCs) == 0) {
				return kit.NotUpdatable("whether a zone is public or has VPCs")
			}
			return nil
		},
		Find:     findZone,
		Describe: func(c *zoneCall) { c.Attr("Id", c.ID) },
		Create:   createZone,
		Read:     readZone,
		Settings: []kit.Setting[*route53.Client, zoneProperties]{
			{On: []string{"HostedZoneConfig"}, InCreate: true, Put: func(c *zoneCall) error {
				comment := kit.Or(c.Props.HostedZoneConfig, zoneConfig{}).Comment
				return kit.Err(c.Client.UpdateHostedZoneComment(c.Ctx, &route53.UpdateHostedZoneCommentInput{Id: &c.ID, Comment: &comment}))
			}},
			{On: []string{"VPCs"}, Put: associateVPCs},
			{On: []string{"QueryLoggingConfig"}, Put: putQueryLogging, Read: readQueryLogging},
			{Wait: true, Put: func(c *zoneCall) error {
				awaitUnderFullWait(c.Operation)
				return nil
			}},
		},
		Delete: deleteZone,
		Status: func(c *zoneCall) (kit.Status, error) {
			return propagation(c.Operation, c.Client, func() error { return kit.Err(readZone(c)) })
		},
		Tagging: zoneTagging(),
	}
}

// findZone goes by the caller reference. Route 53 refuses a repeat of it, and does not return the zone.
func findZone(c *zoneCall) (string, error) {
	zones, err := zonesNamed(c.Operation, c.Client, c.Props.Name)
	for _, zone := range zones {
		if aws.ToString(zone.CallerReference) == c.Token {
			return bareID(zone.Id), nil
		}
	}
	return "", err
}

func createZone(c *zoneCall) error {
	in := &route53.CreateHostedZoneInput{
		Name: &c.Props.Name, CallerReference: &c.Token, HostedZoneConfig: kit.To[*types.HostedZoneConfig](c.Props.HostedZoneConfig),
	}
	if len(c.Props.VPCs) > 0 {
		in.VPC = kit.To[*types.VPC](c.Props.VPCs[0])
		in.HostedZoneConfig = &types.HostedZoneConfig{PrivateZone: true, Comment: kit.Or(in.HostedZoneConfig, types.HostedZoneConfig{}).Comment}
	}
	out, err := c.Client.CreateHostedZone(c.Ctx, in)
	if err != nil {
		return err
	}
	c.Created(bareID(out.HostedZone.Id))
	c.Settled()
	noteChange(c.Operation, out.ChangeInfo)
	noteNameServers(c, in.VPC != nil, out.DelegationSet)
	return nil
}

// noteNameServers leaves the attribute out for a private zone, as CloudFormation documents.
func noteNameServers(c *zoneCall, private bool, delegation *types.DelegationSet) {
	if !private && delegation != nil {
		c.Attr("NameServers", delegation.NameServers)
	}
}

func readZone(c *zoneCall) (*zoneProperties, error) {
	out, err := c.Client.GetHostedZone(c.Ctx, &route53.GetHostedZoneInput{Id: aws.String(c.ID)})
	if err != nil {
		return nil, err
	}
	c.ID = bareID(out.HostedZone.Id)
	noteNameServers(c, len(out.VPCs) > 0, out.DelegationSet)
	return &zoneProperties{
		Name:             asDeclared(aws.ToString(out.HostedZone.Name), c.Props.Name),
		HostedZoneConfig: kit.To[*zoneConfig](out.HostedZone.Config), VPCs: kit.To[[]vpc](out.VPCs),
	}, nil
}

func (p *zoneProperties) vpcs() map[string]vpc {
	return kit.Keyed(p.VPCs, func(v vpc) string { return v.VPCId })
}

// associateVPCs adds before it removes, since a private zone cannot lose its last VPC.
func associateVPCs(c *zoneCall) error {
	if c.Creating() && len(c.Props.VPCs) == 1 {
		return nil
	}
	live, err := readZone(c)
	if err != nil {
		return err
	}
	for _, each := range c.Props.VPCs {
		if !slices.Contains(live.VPCs, each) {
			in := &route53.AssociateVPCWithHostedZoneInput{HostedZoneId: &c.ID, VPC: kit.To[*types.VPC](each)}
			if _, err := c.Client.AssociateVPCWithHostedZone(c.Ctx, in); err != nil {
				return err
			}
		}
	}
	_, gone := kit.Diff(c, (*zoneProperties).vpcs)
	for _, each := range live.VPCs {
		if slices.Contains(gone, each.VPCId) {
			in := &route53.DisassociateVPCFromHostedZoneInput{HostedZoneId: &c.ID, VPC: kit.To[*types.VPC](each)}
			if err := kit.IgnoreMissing(c.Client.DisassociateVPCFromHostedZone(c.Ctx, in)); err != nil {
				return err
			}
		}
	}
	return nil
}

// liveQueryLogging returns the zone's configuration, of which it has at most one, or nil.
func liveQueryLogging(c *zoneCall) (*types.QueryLoggingConfig, error) {
	out, err := c.Client.ListQueryLoggingConfigs(c.Ctx, &route53.ListQueryLoggingConfigsInput{HostedZoneId: &c.ID})
	if err != nil {
		return nil, err
	}
	for _, each := range out.QueryLoggingConfigs {
		if bareID(each.HostedZoneId) == c.ID {
			return &each, nil
		}
	}
	return nil, nil
}

// logsTo passes over the ":*" that a log group's ARN may end with.
func logsTo(live *types.QueryLoggingConfig, want *queryLogging) bool {
	return live != nil && want != nil &&
		strings.TrimSuffix(aws.ToString(live.CloudWatchLogsLogGroupArn), ":*") == strings.TrimSuffix(want.CloudWatchLogsLogGroupArn, ":*")
}

func readQueryLogging(c *zoneCall, p *zoneProperties) error {
	live, err := liveQueryLogging(c)
	if p.QueryLoggingConfig = kit.To[*queryLogging](live); logsTo(live, c.Props.QueryLoggingConfig) {
		p.QueryLoggingConfig = c.Props.QueryLoggingConfig
	}
	return err
}

func putQueryLogging(c *zoneCall) error {
	want := kit.Or(c.Props.QueryLoggingConfig, queryLogging{}).CloudWatchLogsLogGroupArn
	live, err := liveQueryLogging(c)
	if err != nil || logsTo(live, c.Props.QueryLoggingConfig) {
		return err
	}
	if live != nil {
		err = kit.IgnoreMissing(c.Client.DeleteQueryLoggingConfig(c.Ctx, &route53.DeleteQueryLoggingConfigInput{Id: live.Id}))
	}
	if err != nil || want == "" {
		return err
	}
	return kit.Err(c.Client.CreateQueryLoggingConfig(c.Ctx, &route53.CreateQueryLoggingConfigInput{HostedZoneId: &c.ID, CloudWatchLogsLogGroupArn: &want}))
}

// deleteZone takes the query logging with it. Whether other records are in the way shows only now, when the
// stack's own are gone.
func deleteZone(c *zoneCall) error {
	_, err := c.Client.DeleteHostedZone(c.Ctx, &route53.DeleteHostedZoneInput{Id: &c.ID})
	if kit.Code(err) == "HostedZoneNotEmpty" {
		return kit.Failf("%s has records that this stack does not hold, such as a certificate's validation record: delete all but its NS and SOA records", c.Props.Name)
	}
	c.Settled()
	return err
}

// tagsPerCall is the limit of ChangeTagsForResource, for adding and for removing.
const tagsPerCall = 10

func zoneTagging() kit.Tagging[*route53.Client, zoneProperties] {
	const kind = types.TagResourceTypeHostedzone
	return kit.Tagging[*route53.Client, zoneProperties]{
		AfterCreate: true,
		List: func(c *zoneCall) (map[string]string, error) {
			out, err := c.Client.ListTagsForResource(c.Ctx, &route53.ListTagsForResourceInput{ResourceType: kind, ResourceId: &c.ID})
			if err != nil {
				return nil, err
			}
			return kit.TagsIn(out.ResourceTagSet), nil
		},
		Add: func(c *zoneCall, tags map[string]string) error {
			for some := range slices.Chunk(kit.To[[]types.Tag](tags), tagsPerCall) {
				if _, err := c.Client.ChangeTagsForResource(c.Ctx, &route53.ChangeTagsForResourceInput{ResourceType: kind, ResourceId: &c.ID, AddTags: some}); err != nil {
					return err
				}
			}
			return nil
		},
		Remove: func(c *zoneCall, keys []string) error {
			for some := range slices.Chunk(keys, tagsPerCall) {
				if _, err := c.Client.ChangeTagsForResource(c.Ctx, &route53.ChangeTagsForResourceInput{ResourceType: kind, ResourceId: &c.ID, RemoveTagKeys: some}); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
