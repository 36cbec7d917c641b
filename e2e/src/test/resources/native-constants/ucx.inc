// The UCX transport's constants against UCX's headers. NativeConstantsTest explains the macros.
#include <ucp/api/ucp.h>

SAME(Ucp_FIELD_MASK, offsetof(ucp_ep_attr_t, field_mask));
SAME(Ucp_FIELD_MASK, offsetof(ucp_ep_params_t, field_mask));
SAME(Ucp_EP_ATTR_BYTES, sizeof(ucp_ep_attr_t));
SAME(Ucp_EP_ATTR_ENTRIES, offsetof(ucp_ep_attr_t, transports.entries));
SAME(Ucp_EP_ATTR_ENTRY_COUNT, offsetof(ucp_ep_attr_t, transports.num_entries));
SAME(Ucp_EP_ATTR_ENTRY_BYTES, offsetof(ucp_ep_attr_t, transports.entry_size));
SAME(Ucp_ENTRY_BYTES, sizeof(ucp_transport_entry_t));
SAME(Ucp_ENTRY_TRANSPORT, offsetof(ucp_transport_entry_t, transport_name));
SAME(Ucp_ENTRY_DEVICE, offsetof(ucp_transport_entry_t, device_name));
SAME(Ucp_EP_PARAMS_BYTES, sizeof(ucp_ep_params_t));
SAME(Ucp_EP_PARAMS_ERR_CALLBACK, offsetof(ucp_ep_params_t, err_handler.cb));
SAME(Ucp_EP_PARAMS_ERR_ARGUMENT, offsetof(ucp_ep_params_t, err_handler.arg));

AT_LEAST(TaggedMessages_PARAMETER_BYTES, sizeof(ucp_request_param_t));
SAME(TaggedMessages_ATTRIBUTE_MASK, offsetof(ucp_request_param_t, op_attr_mask));
SAME(TaggedMessages_CALLBACK, offsetof(ucp_request_param_t, cb));
SAME(TaggedMessages_USER_DATA, offsetof(ucp_request_param_t, user_data));
SAME(TaggedMessages_RECEIVED_LENGTH, offsetof(ucp_tag_recv_info_t, length));

// The Java code leaves the memory type at 0, and reads a status as one byte.
SAME(0, UCS_MEMORY_TYPE_HOST);
SAME(1, sizeof(ucs_status_t));

OUR_CHOICE(Ucp_MAX_LANES);
OUR_CHOICE(UcxTransport_MAX_CONNECTION_REQUESTS);
