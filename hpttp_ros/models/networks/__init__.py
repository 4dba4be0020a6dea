"""The forecasting networks, one a file, and the layers that they share.

A network is any `nn.Module` that is built from a `Spec` and has

    forward(joints, seen) -> (future, features)

`joints` is [B, T, J, 3] in metres, complete and in the body's frame, and `seen` is [B, T, J], 0 where a joint was
filled in. `future` is [B, N, J, 3], and `features` is [B, nodes, width]. It may also have

    loss(joints, seen, future) -> its own training loss; `future` is the truth, NaN where there is none
    fit_scale(joints, future)  -> None; called once before training, with a large batch, to set buffers
    both_ways = True           -> each forecast is averaged with that of the mirror image
"""
