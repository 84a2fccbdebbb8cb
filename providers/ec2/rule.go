package ec2

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

// traffic is what the rules of both directions have in common.
type traffic struct {
	IPProtocol  string `cfn:"IpProtocol,required"`
	FromPort    *int32
	ToPort      *int32
	CidrIP      string `cfn:"CidrIp"`
	CidrIpv6    string
	Description string
}

// ingressRule and egressRule are the template's forms of a rule. kit.To converts them to and from it.
type ingressRule struct {
	traffic
	PrefixList string `cfn:"SourcePrefixListId"`
	Peer       string `cfn:"SourceSecurityGroupId"`
	PeerOwner  string `cfn:"SourceSecurityGroupOwnerId"`
}

type egressRule struct {
	traffic
	PrefixList string `cfn:"DestinationPrefixListId"`
	Peer       string `cfn:"DestinationSecurityGroupId"`
}

// rule is a security group's rule, in either direction.
type rule struct {
	traffic
	PrefixList, Peer, PeerOwner string
}

// liveRule is a rule that a group has.
type liveRule struct {
	rule
	id, group string
	direction direction
	// separate is set if it was made as a resource of its own, by any stack.
	separate bool
	// owner is its ownership tag.
	owner string
}

type direction bool

const (
	inbound  direction = false
	outbound direction = true
)

const (
	allProtocols  = "-1"
	duplicateRule = "InvalidPermission.Duplicate"
	byNameReason  = "Only a default VPC has groups that go by name, and EC2 does not give the name back."
)

// protocolName returns a protocol as EC2 shows it in a security group.
func protocolName(protocol string) string {
	protocol = strings.ToLower(protocol)
	return cmp.Or(map[string]string{"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": allProtocols}[protocol], protocol)
}

// hasPorts is false for the protocols whose ports EC2 ignores.
func (r rule) hasPorts() bool {
	return slices.Contains([]string{"tcp", "udp", "icmp", "icmpv6"}, protocolName(r.IPProtocol))
}

// key is equal for the rules that EC2 takes for duplicates.
func (r rule) key() string {
	from, to := int32(-1), int32(-1)
	if r.hasPorts() {
		from, to = kit.Or(r.FromPort, -1), kit.Or(r.ToPort, -1)
	}
	return fmt.Sprintf("%s %d to %d with %s", protocolName(r.IPProtocol), from, to, canonical(cmp.Or(r.CidrIP, r.CidrIpv6, r.PrefixList, r.Peer)))
}

func (r rule) validate() error {
	if countSet(r.CidrIP, r.CidrIpv6, r.PrefixList, r.Peer) != 1 {
		return errors.New("a rule needs exactly one of CidrIp, CidrIpv6, a prefix list and a security group")
	}
	if name := protocolName(r.IPProtocol); (name == "tcp" || name == "udp") && (r.FromPort == nil || r.ToPort == nil) {
		return errors.New("a rule for TCP or UDP needs FromPort and ToPort")
	}
	return nil
}

func (r rule) allowsAll() bool {
	return protocolName(r.IPProtocol) == allProtocols && (r.CidrIP == "0.0.0.0/0" || r.CidrIpv6 == "::/0")
}

// isDefault tells whether it is as EC2 gives it to every new group.
func (r liveRule) isDefault() bool {
	return r.direction == outbound && r.allowsAll() && r.Description == "" && !r.separate
}

// as returns the live rule in the spelling of the declared one, if they are the same rule.
func (r liveRule) as(declared rule) rule {
	if declared.key() != r.key() {
		return r.rule
	}
	declared.Description = r.Description
	return declared
}

func (r rule) permission() types.IpPermission {
	permission, description := types.IpPermission{IpProtocol: new(protocolName(r.IPProtocol))}, kit.Optional(r.Description)
	if r.hasPorts() {
		permission.FromPort, permission.ToPort = new(kit.Or(r.FromPort, -1)), new(kit.Or(r.ToPort, -1))
	}
	switch {
	case r.CidrIP != "":
		permission.IpRanges = []types.IpRange{{CidrIp: new(canonical(r.CidrIP)), Description: description}}
	case r.CidrIpv6 != "":
		permission.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: new(canonical(r.CidrIpv6)), Description: description}}
	case r.PrefixList != "":
		permission.PrefixListIds = []types.PrefixListId{{PrefixListId: &r.PrefixList, Description: description}}
	default:
		permission.UserIdGroupPairs = []types.UserIdGroupPair{{GroupId: &r.Peer, UserId: kit.Optional(r.PeerOwner), Description: description}}
	}
	return permission
}

func liveRuleOf(from types.SecurityGroupRule) liveRule {
	live := liveRule{
		rule: kit.To[rule](from), id: aws.ToString(from.SecurityGroupRuleId), group: aws.ToString(from.GroupId),
		direction: direction(aws.ToBool(from.IsEgress)), owner: kit.To[map[string]string](from.Tags)[providers.OwnerTag],
	}
	live.separate = live.owner != ""
	live.CidrIP, live.PrefixList = aws.ToString(from.CidrIpv4), aws.ToString(from.PrefixListId)
	if peer := from.ReferencedGroupInfo; peer != nil {
		live.Peer = aws.ToString(peer.GroupId)
		if aws.ToString(peer.UserId) != aws.ToString(from.GroupOwnerId) {
			live.PeerOwner = aws.ToString(peer.UserId)
		}
	}
	if !live.hasPorts() {
		live.FromPort, live.ToPort = nil, nil
	}
	return live
}

// ruleSet is the rules of one group in one direction.
type ruleSet struct {
	*kit.Operation
	client    *ec2.Client
	group     string
	direction direction
}

func (s ruleSet) describe(input *ec2.DescribeSecurityGroupRulesInput) ([]liveRule, error) {
	found, err := paging.All(s.Ctx, ec2.NewDescribeSecurityGroupRulesPaginator(s.client, input),
		func(page *ec2.DescribeSecurityGroupRulesOutput) []types.SecurityGroupRule {
			return page.SecurityGroupRules
		})
	var rules []liveRule
	for _, each := range found {
		if live := liveRuleOf(each); live.direction == s.direction {
			rules = append(rules, live)
		}
	}
	return rules, err
}

func (s ruleSet) list() ([]liveRule, error) {
	return s.describe(&ec2.DescribeSecurityGroupRulesInput{Filters: []types.Filter{filter("group-id", s.group)}})
}

func (s ruleSet) authorize(rules []rule, tags []types.TagSpecification) ([]types.SecurityGroupRule, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	var permissions []types.IpPermission
	for _, r := range rules {
		permissions = append(permissions, r.permission())
	}
	if s.direction == outbound {
		out, err := s.client.AuthorizeSecurityGroupEgress(s.Ctx, &ec2.AuthorizeSecurityGroupEgressInput{
			GroupId: &s.group, IpPermissions: permissions, TagSpecifications: tags,
		})
		return kit.Or(out, ec2.AuthorizeSecurityGroupEgressOutput{}).SecurityGroupRules, err
	}
	out, err := s.client.AuthorizeSecurityGroupIngress(s.Ctx, &ec2.AuthorizeSecurityGroupIngressInput{
		GroupId: &s.group, IpPermissions: permissions, TagSpecifications: tags,
	})
	return kit.Or(out, ec2.AuthorizeSecurityGroupIngressOutput{}).SecurityGroupRules, err
}

func (s ruleSet) revokeBatch(ids ...string) error {
	switch {
	case len(ids) == 0:
		return nil
	case s.direction == outbound:
		return kit.Err(s.client.RevokeSecurityGroupEgress(s.Ctx, &ec2.RevokeSecurityGroupEgressInput{GroupId: &s.group, SecurityGroupRuleIds: ids}))
	}
	return kit.Err(s.client.RevokeSecurityGroupIngress(s.Ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &s.group, SecurityGroupRuleIds: ids}))
}

// revoke succeeds for a rule that is gone. One such rule fails a whole batch, which is then taken apart.
func (s ruleSet) revoke(ids ...string) error {
	err := s.revokeBatch(ids...)
	if !kit.IsNotFound(err) {
		return err
	}
	if half := len(ids) / 2; half > 0 {
		return cmp.Or(s.revoke(ids[:half]...), s.revoke(ids[half:]...))
	}
	return nil
}

// redescribe gives rules the descriptions that they have here. An absent one is removed.
func (s ruleSet) redescribe(rules ...rule) error {
	var permissions []types.IpPermission
	for _, r := range rules {
		permissions = append(permissions, r.permission())
	}
	switch {
	case len(rules) == 0:
		return nil
	case s.direction == outbound:
		return kit.Err(s.client.UpdateSecurityGroupRuleDescriptionsEgress(s.Ctx,
			&ec2.UpdateSecurityGroupRuleDescriptionsEgressInput{GroupId: &s.group, IpPermissions: permissions}))
	}
	return kit.Err(s.client.UpdateSecurityGroupRuleDescriptionsIngress(s.Ctx,
		&ec2.UpdateSecurityGroupRuleDescriptionsIngressInput{GroupId: &s.group, IpPermissions: permissions}))
}

func idsWhere(rules []liveRule, matches func(liveRule) bool) []string {
	var ids []string
	for _, live := range rules {
		if matches(live) {
			ids = append(ids, live.id)
		}
	}
	return ids
}
