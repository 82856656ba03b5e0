//! MCP's methods: the handshake, tools, resources and subscriptions.

use std::{borrow::Cow, sync::Arc};

use presence_host::{Capabilities, Error, VERSION};
use rmcp::{
    RoleServer, ServerHandler, Service,
    model::{
        CallToolRequestParams, CallToolResponse, CancelledNotificationParam, ClientNotification,
        ClientRequest, CustomResult, ErrorData, Implementation, InitializeRequestParams,
        InitializeResult, ListResourcesResult, ListToolsResult, NotificationMetaObject,
        PaginatedRequestParams, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse,
        ReadResourceResult, Resource, ResourceContents, ResourceUpdatedNotificationParam,
        ServerCapabilities, ServerResult, SubscribeRequestParams, SubscriptionFilter,
        UnsubscribeRequestParams,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use tokio::sync::{Mutex, Semaphore, watch};

use super::{
    backend::{Backend, Changes},
    stdio::MAX_REQUESTS,
    tools,
};

const SESSIONS: &str = "arcane://presence/sessions";
const CAPABILITIES: &str = "arcane://presence/capabilities";
const JSON: &str = "application/json";
const VERSIONS: &[ProtocolVersion] = &[
    ProtocolVersion::V_2026_07_28,
    ProtocolVersion::V_2025_11_25,
    ProtocolVersion::V_2025_06_18,
    ProtocolVersion::V_2024_11_05,
];
/// An open subscription is a request, and must leave room for others.
const MAX_LISTENERS: usize = MAX_REQUESTS as usize / 2;

type Context = RequestContext<RoleServer>;
type Answer<T = ()> = Result<T, ErrorData>;

/// The SDK's dispatch, and the little that must come before it.
pub struct Dispatcher {
    handler: Handler,
    listeners: Semaphore,
}

impl Dispatcher {
    pub fn new(backend: Arc<Backend>, ended: watch::Receiver<bool>) -> Self {
        let handler = Handler { backend, subscription: Mutex::default(), ended };
        Self { handler, listeners: Semaphore::new(MAX_LISTENERS) }
    }
}

impl Service<RoleServer> for Dispatcher {
    async fn handle_request(
        &self,
        request: ClientRequest,
        mut context: Context,
    ) -> Answer<ServerResult> {
        let is_modern = context.meta.protocol_version() == Some(ProtocolVersion::V_2026_07_28);
        let _seat = match &request {
            // That revision dropped `ping`, but arcane-cli answers it.
            ClientRequest::PingRequest(_) if is_modern => {
                let result = CustomResult::new(serde_json::json!({ "resultType": "complete" }));
                return Ok(ServerResult::CustomResult(result));
            }
            // The SDK acknowledges before it calls `listen`; a change in between must count.
            ClientRequest::SubscriptionsListenRequest(listen) => {
                let seat = self.listeners.try_acquire().map_err(|_| {
                    let message = format!("{MAX_LISTENERS} subscriptions are already open");
                    ErrorData::invalid_request(message, None)
                })?;
                let wanted = &listen.params.notifications.resource_subscriptions;
                if wanted.iter().flatten().any(|uri| uri == SESSIONS) {
                    let changes = self.handler.backend.changes().await.map_err(internal)?;
                    context.extensions.insert(Arc::new(changes));
                }
                Some(seat)
            }
            _ => None,
        };
        self.handler.handle_request(request, context).await
    }

    async fn handle_notification(
        &self,
        notification: ClientNotification,
        context: NotificationContext<RoleServer>,
    ) -> Answer {
        self.handler.handle_notification(notification, context).await
    }

    fn get_info(&self) -> InitializeResult {
        ServerHandler::get_info(&self.handler)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        VERSIONS.into()
    }
}

struct Handler {
    backend: Arc<Backend>,
    /// The task behind `resources/subscribe`.
    subscription: Mutex<Option<tokio::task::JoinHandle<()>>>,
    ended: watch::Receiver<bool>,
}

/// Whether a resource can change; an error for one that we lack.
fn changes(uri: &str) -> Answer<bool> {
    match uri {
        SESSIONS | CAPABILITIES => Ok(uri == SESSIONS),
        _ => Err(ErrorData::invalid_params(
            format!("unknown resource; there are {SESSIONS} and {CAPABILITIES}"),
            None,
        )),
    }
}

fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

impl ServerHandler for Handler {
    fn get_info(&self) -> InitializeResult {
        let offered = ServerCapabilities::builder().enable_tools().enable_resources();
        InitializeResult::new(offered.enable_resources_subscribe().build())
            .with_protocol_version(ProtocolVersion::V_2025_11_25)
            .with_server_info(Implementation::new("arcane-presence", VERSION))
            .with_instructions(tools::INSTRUCTIONS)
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        VERSIONS.into()
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: Context,
    ) -> Answer<InitializeResult> {
        let result = self.negotiate_initialize(&request)?;
        request.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(request);
        Ok(result)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(tools::list(&self.backend)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Answer<CallToolResponse> {
        let arguments = request.arguments.unwrap_or_default();
        tools::call(&self.backend, &request.name, arguments, context.meta.0.0).await.map(Into::into)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        let resources = [
            (SESSIONS, "sessions", "Every coding-agent session of this user, with its status"),
            (CAPABILITIES, "capabilities", "What this source of presence can do"),
        ];
        let resources = resources.map(|(uri, name, description)| {
            Resource::new(uri, name).with_description(description).with_mime_type(JSON)
        });
        Ok(ListResourcesResult::with_all_items(resources.into()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        let read = if changes(&request.uri)? {
            self.backend.call(|it, _| Ok(serde_json::to_string(&it.snapshot()?))).await
        } else {
            Ok(serde_json::to_string(&Capabilities::default()))
        };
        let (text, kind) = match read {
            Ok(json) => (json.unwrap_or_default(), JSON),
            Err(error) => (format!("Presence is not available: {error}"), "text/plain"),
        };
        let contents = ResourceContents::text(text, request.uri).with_mime_type(kind);
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Answer {
        let mut subscription = self.subscription.lock().await;
        if changes(&request.uri)? && subscription.as_ref().is_none_or(|task| task.is_finished()) {
            let changes = self.backend.changes().await.map_err(internal)?;
            let peer = context.peer.clone();
            *subscription = Some(tokio::spawn(async move {
                let updated = || ResourceUpdatedNotificationParam::new(SESSIONS);
                while changes.next().await.is_ok()
                    && peer.notify_resource_updated(updated()).await.is_ok()
                {}
            }));
        }
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Answer {
        if changes(&request.uri)?
            && let Some(task) = self.subscription.lock().await.take()
        {
            task.abort();
        }
        Ok(())
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut filter = SubscriptionFilter::new();
        filter.resource_subscriptions = Some(vec![SESSIONS.into(), CAPABILITIES.into()]);
        Some(filter)
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer {
        let notify = async {
            let Some(changes) = context.request_context().extensions.get::<Arc<Changes>>() else {
                return std::future::pending().await;
            };
            loop {
                changes.next().await?;
                if context.sink().notify_resource_updated(SESSIONS).await.is_err() {
                    return Ok(());
                }
            }
        };
        let mut ended = self.ended.clone();
        let stopped = tokio::select! {
            stopped = notify => stopped.map_err(internal),
            () = context.cancelled() => Ok(()),
            _ = ended.wait_for(|&ended| ended) => Ok(()),
        };
        let request = context.request_context();
        // A subscription that the server ends gets this notice, and then its request's answer.
        if !request.ct.is_cancelled() {
            let mut notice = CancelledNotificationParam::new(Some(request.id.clone()), None);
            notice
                .meta
                .insert(NotificationMetaObject::new())
                .set_subscription_id(request.id.clone());
            let _ = request.peer.notify_cancelled(notice).await;
        }
        stopped
    }
}
