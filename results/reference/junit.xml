<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="qkspec" tests="38" failures="0" errors="0" skipped="3" time="3.592495">
    <testcase classname="clustering" name="clustering/author" time="0.000975">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="clustering" name="clustering/own" time="0.000290">
      <system-out>inconclusive: Too little evidence to decide on p &#60; 0.05 at k = 1 (0.1667), p &#60; 0.05 at k = 3 (0.1667), p &#60; 0.05 at k = 5 (0.1667) and 1 more; p is over 4 families of 7 models, which allow no less than 0.167; not measured: opt-1.3b, gpt-neo-1.3b, bloom-1b1, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="clustering" name="clustering/printed" time="0.000028">
      <system-out>consistent: The paper's printed numbers agree with each other and with the rule.</system-out>
    </testcase>
    <testcase classname="co-emergence" name="co-emergence/author" time="0.000144">
      <system-out>reproduced: The conclusion holds, and 11 of 11 printed figures match.</system-out>
    </testcase>
    <testcase classname="co-emergence" name="co-emergence/own" time="0.000000">
      <skipped message="not-run: Not measured; it needs scans of Pythia's checkpoints (make replicate MODELS=paper PARTS=series)."/>
      <system-out>not-run: Not measured; it needs scans of Pythia's checkpoints (make replicate MODELS=paper PARTS=series).</system-out>
    </testcase>
    <testcase classname="co-emergence" name="co-emergence/printed" time="0.000003">
      <system-out>consistent: The paper's printed numbers agree with each other and with the rule; the paper prints no score for induction, so that onset is not tested.</system-out>
    </testcase>
    <testcase classname="formation-delay" name="formation-delay/author" time="0.000125">
      <system-out>numbers-differ: The conclusion holds, but not the printed P2 p (0.0119, printed 0.0079), P1 q (0.005291, printed 0.016), P3 q (0.005291, printed 0.008) and 1 more; P2's printed p ignores a tie; the printed q are p*4/rank, without Benjamini-Hochberg's step-up minimum.</system-out>
    </testcase>
    <testcase classname="formation-delay" name="formation-delay/own" time="0.000108">
      <system-out>reproduced: The conclusion holds, and 5 of 5 printed figures match.</system-out>
    </testcase>
    <testcase classname="formation-delay" name="formation-delay/printed" time="0.000177">
      <system-out>numbers-differ: The conclusion holds, but not the printed P1 q (0.005333, printed 0.016), P3 q (0.005333, printed 0.008); the printed q are p*4/rank, without Benjamini-Hochberg's step-up minimum.</system-out>
    </testcase>
    <testcase classname="symmetry-slowdown" name="symmetry-slowdown/author" time="0.000084">
      <system-out>reproduced: The conclusion holds, and 3 of 3 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetry-slowdown" name="symmetry-slowdown/own" time="0.000097">
      <system-out>reproduced: The conclusion holds, and 3 of 3 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetry-slowdown" name="symmetry-slowdown/printed" time="0.000026">
      <system-out>consistent: The paper's printed numbers agree with each other and with the rule.</system-out>
    </testcase>
    <testcase classname="phase-ablation" name="phase-ablation/author" time="0.000448">
      <system-out>reproduced: The conclusion holds, and 12 of 12 printed figures match.</system-out>
    </testcase>
    <testcase classname="phase-ablation" name="phase-ablation/own" time="0.000054">
      <system-out>reproduced: The conclusion holds, and 5 of 5 printed figures match; not measured: pythia-1.4b, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="rerouting" name="rerouting/author" time="0.000192">
      <system-out>reproduced: The conclusion holds, and 3 of 3 printed figures match.</system-out>
    </testcase>
    <testcase classname="rerouting" name="rerouting/own" time="0.000086">
      <system-out>reproduced: The conclusion holds, and its printed figures are only reported.</system-out>
    </testcase>
    <testcase classname="phase-channel" name="phase-channel/author" time="0.000176">
      <system-out>reproduced: The conclusion holds, and 2 of 2 printed figures match.</system-out>
    </testcase>
    <testcase classname="phase-channel" name="phase-channel/own" time="0.000168">
      <system-out>reproduced: The conclusion holds, and its printed figures are only reported.</system-out>
    </testcase>
    <testcase classname="ginibre-null" name="ginibre-null/author" time="0.000018">
      <system-out>reproduced: The conclusion holds, and 6 of 6 printed figures match.</system-out>
    </testcase>
    <testcase classname="ginibre-null" name="ginibre-null/own" time="0.000011">
      <system-out>reproduced: The conclusion holds, and 4 of 4 printed figures match.</system-out>
    </testcase>
    <testcase classname="late-suppression" name="late-suppression/author" time="0.000012">
      <system-out>reproduced: The conclusion holds, and 4 of 4 printed figures match.</system-out>
    </testcase>
    <testcase classname="late-suppression" name="late-suppression/own" time="0.000000">
      <skipped message="not-run: Not measured; it needs scans of Pythia's checkpoints (make replicate MODELS=paper PARTS=series)."/>
      <system-out>not-run: Not measured; it needs scans of Pythia's checkpoints (make replicate MODELS=paper PARTS=series).</system-out>
    </testcase>
    <testcase classname="head-taxonomy" name="head-taxonomy/author" time="0.000143">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="head-taxonomy" name="head-taxonomy/own" time="0.000098">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="k-composition" name="k-composition/author" time="0.000000">
      <skipped message="not-run: The author's tables hold no K-composition between heads; it needs weights, and so own evidence."/>
      <system-out>not-run: The author's tables hold no K-composition between heads; it needs weights, and so own evidence.</system-out>
    </testcase>
    <testcase classname="k-composition" name="k-composition/own" time="0.000090">
      <system-out>reproduced: The conclusion holds, and 11 of 11 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetric-load" name="symmetric-load/author" time="0.000023">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="symmetric-load" name="symmetric-load/own" time="0.000016">
      <system-out>reproduced: The conclusion holds, and 8 of 8 printed figures match; the corpus is the model's own samples, in place of the Pile.</system-out>
    </testcase>
    <testcase classname="incremental-validity" name="incremental-validity/author" time="1.206158">
      <system-out>reproduced: The conclusion holds, and 21 of 21 printed figures match.</system-out>
    </testcase>
    <testcase classname="incremental-validity" name="incremental-validity/own" time="0.329125">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match; not measured: opt-1.3b, gpt-neo-1.3b, bloom-1b1, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="phase-attenuation" name="phase-attenuation/author" time="1.293290">
      <system-out>reproduced: The conclusion holds, and 9 of 9 printed figures match.</system-out>
    </testcase>
    <testcase classname="phase-attenuation" name="phase-attenuation/own" time="0.578633">
      <system-out>reproduced: The conclusion holds, and 6 of 6 printed figures match; not measured: llama-3-8b.</system-out>
    </testcase>
    <testcase classname="tables-from-weights" name="tables-from-weights/own" time="0.000948">
      <system-out>supported: Every part of the rule holds; dICL_sym of gpt2 is compared for 16 of its heads; dInd_rope of pythia-410m is compared for 16 of its heads; not measured: opt-1.3b, gpt-neo-1.3b, bloom-1b1, llama-3-8b.</system-out>
    </testcase>
    <testcase classname="new-models" name="new-models/own" time="0.180028">
      <system-out>supported: Every part of the rule holds.</system-out>
    </testcase>
    <testcase classname="placebo-control" name="placebo-control/own" time="0.000141">
      <system-out>unsupported: The rule fails: it asks for ape placebo before the midpoint of free and sym at 95% (2774); 1 of 30 runs never formed; on average ape placebo forms at step 3704 or later, ape free at 560 and ape sym at 1300.</system-out>
    </testcase>
    <testcase classname="symmetry-itself" name="symmetry-itself/own" time="0.000121">
      <system-out>unsupported: The rule fails: it asks for ape tied after the midpoint of free and sym at 95% (-262); on average ape tied forms at step 668, ape free at 560 and ape sym at 1300.</system-out>
    </testcase>
    <testcase classname="controlled-clustering" name="controlled-clustering/own" time="0.000395">
      <system-out>inconclusive: Too little evidence to decide on a higher D_head than ape free with p &#60; 0.05 (0.869), a higher D_head than alibi free with p &#60; 0.05, with no run to compare (0); left out, with no previous-token head: alibi free seeds 0, 1, 2, 3, 4.</system-out>
    </testcase>
    <testcase classname="toy-co-emergence" name="toy-co-emergence/own" time="0.000063">
      <system-out>supported: Every part of the rule holds.</system-out>
    </testcase>
  </testsuite>
</testsuites>
