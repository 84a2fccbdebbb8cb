package account

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/engine/value"
)

func (a *Account) ec2(region string) *ec2.Client {
	return ec2.NewFromConfig(a.Config, func(o *ec2.Options) {
		if region != "" {
			o.Region = region
		}
	})
}

// AvailabilityZones gives what Fn::GetAZs does: the zones that have a default subnet, or all if none has.
func (a *Account) AvailabilityZones(ctx context.Context, region string) ([]string, error) {
	client := a.ec2(region)
	zones, err := client.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
	if err != nil {
		return nil, failure("list the availability zones", err)
	}
	subnets, err := client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: []types.Filter{{Name: aws.String("default-for-az"), Values: []string{"true"}}}})
	if err != nil {
		return nil, failure("list the default subnets", err)
	}
	var all, withDefault []string
	for _, zone := range zones.AvailabilityZones {
		if kind := aws.ToString(zone.ZoneType); kind != "" && kind != "availability-zone" {
			continue
		}
		name := aws.ToString(zone.ZoneName)
		all = append(all, name)
		if slices.ContainsFunc(subnets.Subnets, func(s types.Subnet) bool {
			return aws.ToBool(s.DefaultForAz) && aws.ToString(s.AvailabilityZone) == name
		}) {
			withDefault = append(withDefault, name)
		}
	}
	if len(withDefault) > 0 {
		all = withDefault
	}
	slices.Sort(all)
	return all, nil
}

// Describe lists the things of the parameter types whose attributes Rules can read, and key pairs and zones.
// Images, instances, volumes and hosted zones are left to the service that is given them.
func (a *Account) Describe(ctx context.Context, parameterType string) (map[string]value.Map, error) {
	client, things := a.ec2(""), map[string]value.Map{}
	add := func(id *string, attributes value.Map, tags []types.Tag) {
		for _, tag := range tags {
			attributes["Tags."+aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
		things[aws.ToString(id)] = attributes
	}
	var err error
	switch parameterType {
	case "AWS::EC2::VPC::Id":
		err = each(ctx, ec2.NewDescribeVpcsPaginator(client, &ec2.DescribeVpcsInput{}), func(page *ec2.DescribeVpcsOutput) {
			for _, vpc := range page.Vpcs {
				add(vpc.VpcId, value.Map{}, vpc.Tags)
			}
		})
	case "AWS::EC2::Subnet::Id":
		err = each(ctx, ec2.NewDescribeSubnetsPaginator(client, &ec2.DescribeSubnetsInput{}), func(page *ec2.DescribeSubnetsOutput) {
			for _, subnet := range page.Subnets {
				add(subnet.SubnetId, value.Map{"VpcId": aws.ToString(subnet.VpcId), "AvailabilityZone": aws.ToString(subnet.AvailabilityZone)}, subnet.Tags)
			}
		})
	case "AWS::EC2::SecurityGroup::Id", "AWS::EC2::SecurityGroup::GroupName":
		err = each(ctx, ec2.NewDescribeSecurityGroupsPaginator(client, &ec2.DescribeSecurityGroupsInput{}), func(page *ec2.DescribeSecurityGroupsOutput) {
			for _, group := range page.SecurityGroups {
				id := group.GroupId
				if parameterType != "AWS::EC2::SecurityGroup::Id" {
					id = group.GroupName
				}
				add(id, value.Map{"VpcId": aws.ToString(group.VpcId)}, group.Tags)
			}
		})
	case "AWS::EC2::AvailabilityZone::Name":
		var out *ec2.DescribeAvailabilityZonesOutput
		if out, err = client.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{}); err == nil {
			for _, zone := range out.AvailabilityZones {
				add(zone.ZoneName, value.Map{}, nil)
			}
		}
	case "AWS::EC2::KeyPair::KeyName":
		var out *ec2.DescribeKeyPairsOutput
		if out, err = client.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{}); err == nil {
			for _, pair := range out.KeyPairs {
				add(pair.KeyName, value.Map{}, pair.Tags)
			}
		}
	default:
		return nil, nil
	}
	if err != nil {
		return nil, failure("list the account's "+parameterType, err)
	}
	return things, nil
}

type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*ec2.Options)) (Page, error)
}

func each[Page any](ctx context.Context, pages paginator[Page], f func(Page)) error {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		f(page)
	}
	return nil
}
