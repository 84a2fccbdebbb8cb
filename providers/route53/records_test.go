package route53_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/internal/conformance"
	"updraft/providers/route53"
)

// These run against a script: moto lets a CREATE overwrite a record, and does not page.

func scripted(t *testing.T, typeName string) (*conformance.Script, *conformance.Driver) {
	s := conformance.NewScript(t)
	return s, s.Account().Drive(t, route53.Types(), "AWS::Route53::"+typeName)
}

func address(name, value string) string {
	return `{"HostedZoneId":"Z1","Name":"` + name + `","Type":"A","TTL":"60","ResourceRecords":["` + value + `"]}`
}

// listing takes pairs of name and address.
func listing(pairs ...string) *sdk.ListResourceRecordSetsOutput {
	out := &sdk.ListResourceRecordSetsOutput{}
	for index := 0; index < len(pairs); index += 2 {
		out.ResourceRecordSets = append(out.ResourceRecordSets, types.ResourceRecordSet{
			Name: &pairs[index], Type: "A", TTL: aws.Int64(60), ResourceRecords: []types.ResourceRecord{{Value: &pairs[index+1]}},
		})
	}
	return out
}

func changed() *sdk.ChangeResourceRecordSetsOutput {
	return &sdk.ChangeResourceRecordSetsOutput{ChangeInfo: &types.ChangeInfo{Id: new("/change/C1")}}
}

func changes(s *conformance.Script) []string {
	var all []string
	for _, in := range conformance.Sent[sdk.ChangeResourceRecordSetsInput](s) {
		for _, change := range in.ChangeBatch.Changes {
			set := change.ResourceRecordSet
			all = append(all, strings.Join([]string{string(change.Action), *set.Name, *set.ResourceRecords[0].Value}, " "))
		}
	}
	return all
}

func TestSomeoneElsesRecordIsNeverTaken(t *testing.T) {
	www := conformance.Properties(t, address("*.Shop.test", "192.0.2.1"))
	for name, arrange := range map[string]func(*conformance.Script, *providers.Request){
		"it is there, even with our values": func(s *conformance.Script, _ *providers.Request) {
			s.Reply(listing(`\052.shop.test.`, "192.0.2.1"))
		},
		"it is on a later page": func(s *conformance.Script, _ *providers.Request) {
			s.Reply(&sdk.ListResourceRecordSetsOutput{IsTruncated: true, NextRecordName: new(`\052.shop.test.`), NextRecordType: "A"},
				listing(`\052.shop.test.`, "192.0.2.9"))
		},
		"it comes after the lookup": func(s *conformance.Script, _ *providers.Request) {
			s.Reply(listing()).Refuse("ChangeResourceRecordSets", "InvalidChangeBatch", "[Tried to create resource record set but it already exists]")
		},
		"it comes while our create is in doubt": func(s *conformance.Script, req *providers.Request) {
			s.Reply(listing(), listing(`\052.shop.test.`, "192.0.2.9"))
			req.Resumed = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, d := scripted(t, "RecordSet")
			req := d.Request(providers.Create, www, nil)
			arrange(s, req)
			result, err := d.Do(req)
			assert.Equal(t, providers.AlreadyExists, providers.ClassOf(err), "%v", err)
			assert.Empty(t, result.PhysicalID)
		})
	}
}

func TestARenamedResourceTakesItsRecordOver(t *testing.T) {
	s, d := scripted(t, "RecordSet")
	s.Reply(listing("www.shop.test.", "192.0.2.9"), changed())
	req := d.Request(providers.Create, conformance.Properties(t, address("WWW.shop.test.", "192.0.2.1")), nil)
	req.Held = []string{"Z1|www.shop.test|A"}
	result, err := d.Do(req)
	require.NoError(t, err)
	assert.Equal(t, req.Held, result.Claims)
	assert.Equal(t, []string{"UPSERT WWW.shop.test. 192.0.2.1"}, changes(s))
}

func group(t *testing.T, records ...string) providers.Properties {
	return conformance.Properties(t, `{"RecordSets":[`+strings.Join(records, ",")+`]}`)
}

func TestAGroupChangesInOneBatch(t *testing.T) {
	a, b, c := address("a.test", "192.0.2.1"), address("b.test", "192.0.2.1"), address("c.test", "192.0.2.1")
	t.Run("an update", func(t *testing.T) {
		s, d := scripted(t, "RecordSetGroup")
		s.Reply(listing(), listing("a.test.", "192.0.2.1"), listing("b.test.", "192.0.2.1"), listing(), changed())
		d.Update(&providers.Record{PhysicalID: "Z1|g", Properties: group(t, a, b)}, group(t, c, address("b.test", "192.0.2.2")))
		assert.Equal(t, []string{"DELETE a.test. 192.0.2.1", "CREATE c.test 192.0.2.1", "UPSERT b.test 192.0.2.2"}, changes(s))
	})
	t.Run("an update onto a taken name", func(t *testing.T) {
		s, d := scripted(t, "RecordSetGroup")
		s.Reply(listing("c.test.", "192.0.2.1"))
		_, err := d.Do(d.Request(providers.Update, group(t, a, c), &providers.Record{PhysicalID: "Z1|g", Properties: group(t, a)}))
		assert.Equal(t, providers.AlreadyExists, providers.ClassOf(err))
	})
	t.Run("a delete leaves what another resource took over", func(t *testing.T) {
		s, d := scripted(t, "RecordSetGroup")
		s.Reply(changed())
		req := d.Request(providers.Delete, nil, &providers.Record{PhysicalID: "Z1|g", Properties: group(t, a, b)})
		req.Held = []string{"Z1|a.test|A"}
		_, err := d.Do(req)
		require.NoError(t, err)
		assert.Equal(t, []string{"DELETE b.test 192.0.2.1"}, changes(s))
	})
	t.Run("a rollback leaves the record that made the update fail", func(t *testing.T) {
		s, d := scripted(t, "RecordSetGroup")
		s.Reply(listing("a.test.", "192.0.2.1"), listing("c.test.", "192.0.2.9"))
		d.Update(&providers.Record{PhysicalID: "Z1|g", Properties: group(t, a), Dirty: true, Attempted: group(t, a, c)}, group(t, a))
		assert.Empty(t, changes(s))
	})
}

func TestARecordWithOtherValuesIsNotDeleted(t *testing.T) {
	s, d := scripted(t, "RecordSet")
	req := d.Request(providers.Delete, nil, &providers.Record{PhysicalID: "Z1|a.test|A", Properties: conformance.Properties(t, address("a.test", "192.0.2.1"))})
	s.Reply(listing("a.test.", "192.0.2.9"))
	obstacles, err := d.Provider.(providers.DeleteChecker).Obstacles(t.Context(), req)
	require.NoError(t, err)
	assert.Len(t, obstacles, 1)

	s.Refuse("ChangeResourceRecordSets", "InvalidChangeBatch", "the values provided do not match").Reply(listing("a.test.", "192.0.2.9"))
	_, err = d.Do(req)
	assert.ErrorContains(t, err, "the A record a.test was changed outside the stack")
}

func TestFullWaitWaitsForTheNameServers(t *testing.T) {
	s, d := scripted(t, "RecordSet")
	s.Reply(listing(), changed(), &sdk.GetChangeOutput{ChangeInfo: &types.ChangeInfo{Status: "PENDING"}}, &sdk.GetChangeOutput{ChangeInfo: &types.ChangeInfo{Status: "INSYNC"}})
	req := d.Request(providers.Create, conformance.Properties(t, address("a.test", "192.0.2.1")), nil)
	req.Wait = providers.FullWait
	_, err := d.Do(req)
	require.NoError(t, err)
}

func TestAZoneNameMustMeanOneZone(t *testing.T) {
	s, d := scripted(t, "RecordSet")
	s.Reply(&sdk.ListHostedZonesByNameOutput{HostedZones: []types.HostedZone{{Name: new("shop.test.")}, {Name: new("shop.test.")}, {Name: new("zoo.test.")}}})
	_, err := d.Do(d.Request(providers.Create, conformance.Properties(t, `{"HostedZoneName":"shop.test.","Name":"shop.test","Type":"A","TTL":1,"ResourceRecords":["192.0.2.1"]}`), nil))
	assert.ErrorContains(t, err, "2 hosted zones are named shop.test.")
}

func TestAPrivateZoneWaitsForItsNewVPC(t *testing.T) {
	s, d := scripted(t, "HostedZone")
	s.Refuse("CreateHostedZone", "InvalidVPCId", "The VPC ID is invalid").
		Reply(&sdk.CreateHostedZoneOutput{HostedZone: &types.HostedZone{Id: new("/hostedzone/Z1")}}, &sdk.ChangeTagsForResourceOutput{})
	result, err := d.Do(d.Request(providers.Create, conformance.Properties(t, `{"Name":"a.test","VPCs":[{"VPCId":"vpc-1","VPCRegion":"us-east-1"}]}`), nil))
	require.NoError(t, err)
	assert.Equal(t, "Z1", result.PhysicalID)
}
