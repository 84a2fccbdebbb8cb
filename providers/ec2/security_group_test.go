package ec2_test

import (
	"fmt"
	"testing"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/ec2"
	"updraft/providers/internal/conformance"
)

const (
	groupType   = "AWS::EC2::SecurityGroup"
	ingressType = "AWS::EC2::SecurityGroupIngress"
	egressType  = "AWS::EC2::SecurityGroupEgress"

	ssh        = `"IpProtocol":"tcp","FromPort":22,"ToPort":22,"CidrIp":"10.0.0.0/8"`
	web        = `"IpProtocol":"tcp","FromPort":443,"ToPort":443,"CidrIp":"10.0.0.0/8"`
	everything = `"IpProtocol":"-1","CidrIp":"0.0.0.0/0"`
)

// firewall is one security group on moto.
type firewall struct {
	t       *testing.T
	account conformance.Account
	vpc     string
	groups  *conformance.Driver
	record  *providers.Record
}

func newFirewall(t *testing.T, account conformance.Account, rules string) *firewall {
	t.Helper()
	f := &firewall{t: t, account: account, groups: account.Drive(t, ec2.Types(), groupType)}
	f.vpc = account.Drive(t, ec2.Types(), "AWS::EC2::VPC").Create(conformance.Properties(t, `{"CidrBlock":"10.0.0.0/16"}`)).PhysicalID
	f.record = f.groups.Create(f.group(rules))
	return f
}

func (f *firewall) group(rules string) providers.Properties {
	return conformance.Properties(f.t, fmt.Sprintf(`{%s"GroupDescription":"d","VpcId":%q}`, rules, f.vpc))
}

func (f *firewall) rule(rule string) providers.Properties {
	return conformance.Properties(f.t, fmt.Sprintf(`{%s,"GroupId":%q}`, rule, f.record.PhysicalID))
}

func (f *firewall) drive(typeName string) *conformance.Driver {
	return f.account.Drive(f.t, ec2.Types(), typeName)
}

// rules lists what the account has, by direction and port.
func (f *firewall) rules() []string {
	out, err := sdk.NewFromConfig(f.account.Config).DescribeSecurityGroupRules(f.t.Context(), &sdk.DescribeSecurityGroupRulesInput{
		Filters: []types.Filter{{Name: new("group-id"), Values: []string{f.record.PhysicalID}}},
	})
	require.NoError(f.t, err)
	var found []string
	for _, rule := range out.SecurityGroupRules {
		found = append(found, fmt.Sprint(map[bool]string{false: "in ", true: "out "}[*rule.IsEgress], *rule.FromPort))
	}
	return found
}

func (f *firewall) addByHand(port int32) {
	_, err := sdk.NewFromConfig(f.account.Config).AuthorizeSecurityGroupIngress(f.t.Context(), &sdk.AuthorizeSecurityGroupIngressInput{
		GroupId:       &f.record.PhysicalID,
		IpPermissions: []types.IpPermission{{IpProtocol: new("tcp"), FromPort: &port, ToPort: &port, IpRanges: []types.IpRange{{CidrIp: new("10.0.0.0/8")}}}},
	})
	require.NoError(f.t, err)
}

func (f *firewall) drift(siblings ...providers.Record) []providers.Difference {
	observed, err := f.groups.Read(f.record, siblings...)
	require.NoError(f.t, err)
	return observed.Differences
}

func TestDefaultEgressRule(t *testing.T) {
	account := conformance.Moto(t)
	t.Run("stays while no egress is declared, at no call", func(t *testing.T) {
		f := newFirewall(t, account, `"SecurityGroupIngress":[{`+ssh+`}],`)
		assert.Equal(t, []string{"CreateSecurityGroup", "AuthorizeSecurityGroupIngress"}, f.groups.Calls())
		assert.ElementsMatch(t, []string{"in 22", "out -1"}, f.rules())
	})
	t.Run("goes with the first inline rule, and does not come back", func(t *testing.T) {
		f := newFirewall(t, account, `"SecurityGroupEgress":[{`+web+`}],`)
		assert.Equal(t, []string{"out 443"}, f.rules())
		result, err := f.groups.Do(f.groups.Request(providers.Update, f.group(""), f.record))
		require.NoError(t, err)
		assert.Empty(t, f.rules())
		assert.Len(t, result.Warnings, 1)
	})
	t.Run("goes with a separate rule", func(t *testing.T) {
		f := newFirewall(t, account, "")
		f.drive(egressType).Create(f.rule(web))
		assert.Equal(t, []string{"out 443"}, f.rules())
		assert.Empty(t, f.drift())
	})
	t.Run("declared as a separate rule, it outlives the next one", func(t *testing.T) {
		f := newFirewall(t, account, "")
		f.drive(egressType).Create(f.rule(everything))
		f.drive(egressType).Create(f.rule(web))
		assert.ElementsMatch(t, []string{"out -1", "out 443"}, f.rules())
	})
}

func TestSeparateRules(t *testing.T) {
	account := conformance.Moto(t)
	t.Run("are no drift, and one added by hand is", func(t *testing.T) {
		f := newFirewall(t, account, `"SecurityGroupIngress":[{`+ssh+`}],`)
		f.drive(ingressType).Create(f.rule(`"IpProtocol":"udp","FromPort":53,"ToPort":53,"CidrIp":"10.0.0.0/8"`))
		assert.Empty(t, f.drift())
		f.addByHand(443)
		assert.NotEmpty(t, f.drift())
		assert.Empty(t, f.drift(providers.Record{Type: ingressType, Properties: f.rule(web)}), "an imported rule has no tag")
	})
	t.Run("outlive an update of the group, as does one added by hand", func(t *testing.T) {
		f := newFirewall(t, account, `"SecurityGroupIngress":[{`+ssh+`}],`)
		f.drive(ingressType).Create(f.rule(web))
		f.addByHand(80)
		f.groups.Update(f.record, f.group(""))
		assert.ElementsMatch(t, []string{"in 443", "in 80", "out -1"}, f.rules())
	})
	t.Run("moved into the group, one outlives its old resource", func(t *testing.T) {
		f := newFirewall(t, account, "")
		rules := f.drive(ingressType)
		old := rules.Create(f.rule(web))
		req := f.groups.Request(providers.Update, f.group(`"SecurityGroupIngress":[{`+web+`}],`), f.record)
		req.Held = []string{old.PhysicalID}
		f.groups.Apply(req)
		_, err := rules.Do(rules.Request(providers.Delete, nil, old))
		require.NoError(t, err)
		assert.ElementsMatch(t, []string{"in 443", "out -1"}, f.rules())
	})
	t.Run("of another stack stay when the group declares the same", func(t *testing.T) {
		f := newFirewall(t, account, "")
		rules := f.drive(ingressType)
		theirs := rules.Create(f.rule(web))
		result := f.groups.Apply(f.groups.Request(providers.Update, f.group(`"SecurityGroupIngress":[{`+web+`}],`), f.record))
		assert.Len(t, result.Warnings, 1)
		assert.Empty(t, f.drift())
		f.groups.Update(f.record, f.group(""))
		_, err := rules.Read(theirs)
		require.NoError(t, err)
	})
	t.Run("are taken over only from the same stack", func(t *testing.T) {
		f := newFirewall(t, account, "")
		rules := f.drive(ingressType)
		old := rules.Create(f.rule(web))
		req := rules.Request(providers.Create, f.rule(web), nil)
		duplicate, err := rules.Do(req)
		require.NoError(t, err)
		assert.Len(t, duplicate.Warnings, 1)
		_, err = rules.Do(rules.Request(providers.Delete, nil, rules.Record(req, duplicate.Identity)))
		require.NoError(t, err)
		assert.Contains(t, f.rules(), "in 443", "a duplicate's delete leaves the rule")
		req.Held = []string{old.PhysicalID}
		result, err := rules.Do(req)
		require.NoError(t, err)
		assert.Equal(t, old.PhysicalID, result.PhysicalID)
	})
}

func TestEgressWaitsUntilTheDefaultRuleIsSeen(t *testing.T) {
	standard := types.SecurityGroupRule{SecurityGroupRuleId: new("sgr-1"), IsEgress: new(true), IpProtocol: new("-1"), CidrIpv4: new("0.0.0.0/0")}
	ipv6 := types.SecurityGroupRule{SecurityGroupRuleId: new("sgr-2"), IsEgress: new(true), IpProtocol: new("-1"), CidrIpv6: new("::/0")}
	script := conformance.NewScript(t).Reply(
		&sdk.CreateSecurityGroupOutput{GroupId: new("sg-1")},
		&sdk.DescribeSecurityGroupRulesOutput{},
		&sdk.DescribeSecurityGroupRulesOutput{SecurityGroupRules: []types.SecurityGroupRule{standard, ipv6}},
		&sdk.AuthorizeSecurityGroupEgressOutput{},
		&sdk.RevokeSecurityGroupEgressOutput{},
	)
	_, err := do(t, script, groupType, providers.Create, `{"GroupDescription":"d","VpcId":"vpc-1","SecurityGroupEgress":[{`+web+`}]}`, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"sgr-1", "sgr-2"}, conformance.Sent[sdk.RevokeSecurityGroupEgressInput](script)[0].SecurityGroupRuleIds)
}

func TestFullGroupLosesARuleBeforeItGainsOne(t *testing.T) {
	old := types.SecurityGroupRule{SecurityGroupRuleId: new("sgr-1"), IpProtocol: new("tcp"), FromPort: new(int32(22)), ToPort: new(int32(22)), CidrIpv4: new("10.0.0.0/8")}
	script := conformance.NewScript(t).
		Reply(&sdk.DescribeSecurityGroupRulesOutput{SecurityGroupRules: []types.SecurityGroupRule{old}}).
		Refuse("AuthorizeSecurityGroupIngress", "RulesPerSecurityGroupLimitExceeded", "").
		Reply(&sdk.RevokeSecurityGroupIngressOutput{}, &sdk.AuthorizeSecurityGroupIngressOutput{})
	group := func(rule string) string { return `{"GroupDescription":"d","SecurityGroupIngress":[{` + rule + `}]}` }
	_, err := do(t, script, groupType, providers.Update, group(web), recorded(t, "sg-1", group(ssh)))
	require.NoError(t, err)
}

func TestRemovedDescriptionIsNotSent(t *testing.T) {
	script := conformance.NewScript(t).Reply(&sdk.UpdateSecurityGroupRuleDescriptionsIngressOutput{})
	_, err := do(t, script, ingressType, providers.Update, `{"GroupId":"sg-1",`+web+`}`, recorded(t, "sgr-1", `{"GroupId":"sg-1","Description":"x",`+web+`}`))
	require.NoError(t, err)
	sent := conformance.Sent[sdk.UpdateSecurityGroupRuleDescriptionsIngressInput](script)[0]
	assert.Equal(t, []types.IpRange{{CidrIp: new("10.0.0.0/8")}}, sent.IpPermissions[0].IpRanges)
}
