package appsync

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/appsync"
	"github.com/aws/aws-sdk-go-v2/service/appsync/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type keyProperties struct {
	APIID       string  `cfn:"ApiId,required"`
	Description *string `default:""`
	// Expires is in seconds since 1970.
	Expires *float64 `cfn:",computed" sdk:"-"`
}

type keyCall = kit.Call[*appsync.Client, keyProperties]

// key has no Find: two keys of one API can be alike in all but their id. Its physical id is CloudFormation's, the ARN.
func key() kit.Type[*appsync.Client, keyProperties] {
	return kit.Type[*appsync.Client, keyProperties]{
		Facts: kit.Facts{Creation: kit.Mints, Eventual: true},
		Describe: func(c *keyCall) {
			_, id := keyOf(c)
			c.Attr("Arn", c.ID)
			c.Attr("ApiKey", id)
			c.Attr("ApiKeyId", id)
		},
		Create: func(c *keyCall) error {
			input := kit.To[*appsync.CreateApiKeyInput](c.Props)
			input.Expires = int64(kit.Or(c.Props.Expires, 0))
			out, err := c.Client.CreateApiKey(c.Ctx, input)
			if err == nil && out.ApiKey != nil {
				c.Created(c.ARN("appsync", "apis/"+c.Props.APIID+"/apikeys/"+aws.ToString(out.ApiKey.Id)))
			}
			return err
		},
		Read: readKey,
		Update: func(c *keyCall) error {
			api, id := keyOf(c)
			input := &appsync.UpdateApiKeyInput{ApiId: &api, Id: &id, Description: c.Props.Description}
			// AppSync refuses a time that is less than a day away, even the one that the key has.
			live, err := readKey(c)
			if err != nil {
				return kit.Reading(err)
			}
			if want := c.Props.Expires; want != nil && *want != *live.Expires {
				input.Expires = int64(*want)
			}
			return kit.Err(c.Client.UpdateApiKey(c.Ctx, input))
		},
		Delete: func(c *keyCall) error {
			api, id := keyOf(c)
			return kit.Err(c.Client.DeleteApiKey(c.Ctx, &appsync.DeleteApiKeyInput{ApiId: &api, Id: &id}))
		},
	}
}

// keyOf reads the physical id. An import may give the key alone.
func keyOf(c *keyCall) (api, id string) {
	if parts := strings.Split(c.ID, "/"); len(parts) == 4 {
		return parts[1], parts[3]
	}
	return c.Props.APIID, c.ID
}

func readKey(c *keyCall) (*keyProperties, error) {
	api, id := keyOf(c)
	found, err := paging.First(c.Ctx, appsync.NewListApiKeysPaginator(c.Client, &appsync.ListApiKeysInput{ApiId: &api}),
		func(page *appsync.ListApiKeysOutput) []types.ApiKey { return page.ApiKeys },
		func(key types.ApiKey) bool { return aws.ToString(key.Id) == id })
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, kit.NotFound()
	}
	c.ID = c.ARN("appsync", "apis/"+api+"/apikeys/"+id)
	p := &keyProperties{APIID: api, Description: found.Description, Expires: new(float64(found.Expires))}
	// AppSync rounds down to the hour.
	if declared := c.Props.Expires; declared != nil && int64(*declared)/3600 == found.Expires/3600 {
		p.Expires = declared
	}
	return p, nil
}
